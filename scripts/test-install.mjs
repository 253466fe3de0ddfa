// Installs the package outside the checkout, as users do, and runs a real query() through it.
// The git install takes the last commit.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { npm, root, run, tool } from './tools.mjs'

const { devDependencies } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'))
const SDK = '@anthropic-ai/claude-agent-sdk'
const pinned = (...names) => names.map((name) => `${name}@${devDependencies[name]}`)
const work = fs.mkdtempSync(path.join(os.tmpdir(), 'turnstate-install-'))
process.on('exit', () => fs.rmSync(work, { recursive: true, force: true }))

const hasRust = (folder) =>
  ['cargo', 'cargo.exe', 'rustc', 'rustc.exe'].some((name) => fs.existsSync(path.join(folder, name)))
const withoutRust = {
  ...process.env,
  PATH: process.env.PATH.split(path.delimiter)
    .filter((folder) => !hasRust(folder))
    .join(path.delimiter),
}

function project(name, manifest = {}) {
  const cwd = path.join(work, name)
  fs.mkdirSync(cwd)
  fs.writeFileSync(path.join(cwd, 'package.json'), JSON.stringify(manifest))
  const copy = (from, to = path.basename(from)) =>
    fs.copyFileSync(path.join(root, '__test__', from), path.join(cwd, to))
  for (const file of ['support/rig.mjs', 'install/consumer.mjs', 'install/consumer.cjs', 'types/narrowing.mts'])
    copy(file)
  for (const ending of ['mts', 'cts']) copy('types/without-sdk.ts', `without-sdk.${ending}`)
  return cwd
}

function step(what, check) {
  check()
  console.log(`ok: ${what}`)
}

function compiles(cwd, files, ...flags) {
  for (const [module, resolution] of [
    ['nodenext', 'nodenext'],
    ['preserve', 'bundler'],
  ]) {
    const mode = ['--module', module, '--moduleResolution', resolution]
    tool('typescript', 'tsc', ['--strict', '--noEmit', '--target', 'es2022', ...mode, ...flags, ...files], { cwd })
  }
}

function runsQueries(cwd, env) {
  for (const consumer of ['consumer.mjs', 'consumer.cjs']) {
    assert.equal(run(process.execPath, [consumer], { cwd, env, capture: true }), 'succeeded Done.\n')
  }
  const log = path.join(root, '__test__/recordings/cli/success.stdout')
  assert.match(npm(['exec', '--no', '--', 'turnstate', 'watch', log], { cwd, env, capture: true }), /succeeded/)
}

const tarball = path.join(
  work,
  npm(['pack', '--silent', '--pack-destination', work], { capture: true }).trim().split('\n').at(-1),
)
step('publint and attw are clean', () => {
  tool('publint', 'publint', ['run', '--strict', tarball])
  tool('@arethetypeswrong/cli', 'attw', ['--quiet', tarball])
})

const cwd = project('from-tarball')
const installed = path.join(cwd, 'node_modules/turnstate')
step('the tarball installs without Rust, scripts or dependencies', () => {
  npm(['install', '--ignore-scripts', tarball], { cwd, env: withoutRust })
  assert.deepEqual(
    fs.readdirSync(path.dirname(installed)).filter((name) => !name.startsWith('.')),
    ['turnstate'],
  )
})
step('a consumer without the SDK compiles', () => compiles(cwd, ['without-sdk.mts', 'without-sdk.cts']))
step('it runs a query from ESM and CommonJS, and as a command', () => {
  npm(['install', '--ignore-scripts', ...pinned(SDK, '@types/node', '@opentelemetry/api')], { cwd, env: withoutRust })
  runsQueries(cwd, withoutRust)
})
step("a strict consumer compiles against the SDK's types", () =>
  compiles(cwd, ['narrowing.mts'], '--skipLibCheck', '--types', 'node'),
)
step('a binary that is broken or missing gets our own error', () => {
  const binaries = fs
    .readdirSync(installed)
    .filter((name) => name.endsWith('.node'))
    .map((name) => path.join(installed, name))
  for (const spoil of [(file) => fs.writeFileSync(file, 'for another platform'), (file) => fs.rmSync(file)]) {
    binaries.forEach(spoil)
    const { stderr } = spawnSync(process.execPath, ['-e', "require('turnstate')"], { cwd, encoding: 'utf8' })
    assert.match(
      stderr,
      new RegExp(`no native binary that loads on ${process.platform}-${process.arch}[^]*Install a tarball`),
    )
  }
})

step('it installs from a git URL, and runs', () => {
  const fromGit = project('from-git')
  // Sharing the checkout's build folder saves compiling every dependency again.
  const env = { ...process.env, CARGO_TARGET_DIR: path.join(root, 'target') }
  npm(['install', `git+${pathToFileURL(root).href.replace(/\/$/, '')}`, ...pinned(SDK)], { cwd: fromGit, env })
  runsQueries(fromGit, withoutRust)
})
