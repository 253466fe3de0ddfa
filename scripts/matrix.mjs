// Runs the live tests on several SDK versions: node scripts/matrix.mjs [VERSION...]
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { npm, tool } from './tools.mjs'

const named = process.argv.slice(2)
const failed = []
for (const version of named.length > 0 ? named : ['0.2.112', '0.3.220', '0.3.274', 'latest']) {
  // Outside the checkout, because an old SDK runs a newer CLI if it finds one in a folder above it.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'turnstate-sdk-'))
  const manifest = path.join(folder, 'package.json')
  try {
    console.log(`\nSDK ${version}`)
    fs.writeFileSync(manifest, '{}')
    npm(['install', '--ignore-scripts', `@anthropic-ai/claude-agent-sdk@${version}`], { cwd: folder })
    tool('vitest', 'vitest', ['run', '__test__/live'], { env: { ...process.env, TURNSTATE_TEST_SDK: manifest } })
  } catch (error) {
    console.error(error.message)
    failed.push(version)
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
if (failed.length > 0) throw new Error(`failed on SDK ${failed.join(', ')}`)
