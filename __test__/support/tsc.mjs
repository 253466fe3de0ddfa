import path from 'node:path'
import { execute, ROOT } from './command.mjs'

const STRICT = [
  '--ignoreConfig',
  '--strict',
  '--exactOptionalPropertyTypes',
  '--skipLibCheck',
  '--target',
  'es2022',
  '--module',
  'nodenext',
  '--types',
  'node',
]

export const tscArguments = (...args) => [path.join(ROOT, 'node_modules/typescript/bin/tsc'), ...STRICT, ...args]
export const tsc = (...args) => execute(process.execPath, tscArguments(...args), { cwd: ROOT })
