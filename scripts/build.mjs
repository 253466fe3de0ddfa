// Installs what is missing, then builds the addon and the glue. Arguments go to `napi build`.
import fs from 'node:fs'
import path from 'node:path'
import { install, root, tool } from './tools.mjs'

// Build output goes to stderr, since `npm pack --json` runs this too.
const toStderr = { stdio: ['ignore', 2, 2] }
const staging = path.join(root, 'target', 'addon')

install()
fs.rmSync(staging, { recursive: true, force: true })
const flags = ['--platform', '--release', '--no-js', '--output-dir', staging, ...process.argv.slice(2)]
tool('@napi-rs/cli', 'napi', ['build', ...flags], toStderr)
for (const name of fs.readdirSync(staging).filter((file) => file.endsWith('.node'))) {
  fs.renameSync(path.join(staging, name), path.join(root, name))
}

// One file for each entry, since loading many small ones would double the time to import.
const { build } = await import('rolldown')
fs.rmSync(path.join(root, 'dist'), { recursive: true, force: true })
async function bundle(entry, name = entry) {
  const output = { file: `dist/${name}.js`, format: 'cjs', strict: true }
  const input = `ts/${entry}.ts`
  return (await build({ cwd: root, input, platform: 'node', external: ['@opentelemetry/api'], output })).output[0]
}
await bundle('otel')
await bundle('command')

// To import CommonJS, Node scans the whole entry for its exports, which takes longer than running it. So it is short.
const { exports } = await bundle('index', 'library')
const lines = ["const library = require('./library.js')", ...exports.map((name) => `exports.${name} = library.${name}`)]
fs.writeFileSync(path.join(root, 'dist/index.js'), `'use strict'\n${lines.join('\n')}\n`)
