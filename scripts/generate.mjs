// Writes the files that are derived from the Rust core. With --check, fails if any is out of date.
import fs from 'node:fs'
import path from 'node:path'
import { root, run, tool } from './tools.mjs'

/** In a file that is partly written by hand, everything after the line with these words is generated. */
const MARKER = /^.*from here on\. Do not edit\..*\n/m

const isCheck = process.argv.includes('--check')
const files = JSON.parse(run('cargo', ['run', '--quiet', '--package', 'turnstate-codegen'], { capture: true }))
for (const [name, generated] of Object.entries(files)) {
  const file = path.join(root, name)
  const current = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : ''
  const marker = MARKER.exec(current)
  const input = (marker ? current.slice(0, marker.index + marker[0].length) : '') + generated
  const wanted = name.endsWith('.md')
    ? input
    : tool('oxfmt', 'oxfmt', ['--stdin-filepath', name], { input, capture: true })
  if (wanted === current) continue
  if (isCheck) {
    console.error(`${name} is out of date: run npm run generate`)
    process.exitCode = 1
  } else {
    fs.writeFileSync(file, wanted)
  }
}
