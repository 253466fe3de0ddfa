import fs from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { tsc } from './support/tsc.mjs'

const declarations = fs.readFileSync(new URL('../index.d.ts', import.meta.url), 'utf8')

test("the types narrow, against the real SDK's", async () => {
  expect(await tsc('--noEmit', '__test__/types/narrowing.mts')).toMatchObject({ stdout: '', code: 0 })
})

test('what is declared is what is exported', () => {
  const declared = [...declarations.matchAll(/^export declare \w+ (\w+)/gm)].map(([, name]) => name)
  expect(Object.keys(createRequire(import.meta.url)('turnstate')).toSorted()).toEqual(declared.toSorted())
})

test('every export and every field of a data type has a comment', () => {
  const generatedFrom = declarations.indexOf('from here on')
  const exports = [...declarations.matchAll(/(.*)\n(export (?:declare|type|interface) .*)/g)]
  const fields = [...declarations.slice(generatedFrom).matchAll(/^(.*)\n(?= +(\w+\??: .*))/gm)]
  expect(fields.length).toBeGreaterThan(80)
  expect([...exports, ...fields].filter(([, before]) => !before.endsWith('*/')).map(([, , line]) => line)).toEqual([])
})
