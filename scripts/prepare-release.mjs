// For the release workflow only. Moves each binary in `artifacts/` into a package of its own under `npm/`, and makes
// this package depend on those and carry no build step.
import fs from 'node:fs'
import path from 'node:path'
import { root, tool } from './tools.mjs'

const read = (folder) => JSON.parse(fs.readFileSync(path.join(root, folder, 'package.json'), 'utf8'))

tool('@napi-rs/cli', 'napi', ['create-npm-dirs'])
const manifest = read('.')
manifest.optionalDependencies = {}
for (const target of fs.readdirSync(path.join(root, 'npm'))) {
  const { name, version, main } = read(`npm/${target}`)
  fs.copyFileSync(path.join(root, 'artifacts', main), path.join(root, 'npm', target, main))
  manifest.optionalDependencies[name] = version
}
manifest.files = manifest.files.filter((pattern) => !pattern.endsWith('.node'))
delete manifest.scripts
fs.writeFileSync(path.join(root, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
