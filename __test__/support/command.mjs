import { spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { buffer, text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const BIN = path.join(ROOT, 'bin/turnstate.js')

/** Runs a program to its end. The promise has the `child`. With `input: null`, stdin stays open. */
export function execute(program, args, { input = '', ...options } = {}) {
  const child = spawn(program, args, options)
  onTestFinished(() => void child.kill('SIGKILL'))
  child.stdin.on('error', () => {})
  if (input !== null) child.stdin.end(input)
  const closed = new Promise((resolve) => child.once('close', resolve))
  const finished = Promise.all([closed, buffer(child.stdout), text(child.stderr)]).then(([code, bytes, stderr]) => ({
    code,
    bytes,
    stdout: bytes.toString(),
    stderr,
    get signals() {
      return this.stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
    },
    get outcome() {
      return this.signals.at(-1).outcome
    },
  }))
  return Object.assign(finished, { child })
}

export const turnstate = (args, options) => execute(process.execPath, [BIN, ...args], options)

/** A folder that lasts for one test. */
export function scratch(parent = os.tmpdir()) {
  fs.mkdirSync(parent, { recursive: true })
  const folder = fs.mkdtempSync(path.join(parent, 'turnstate-'))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }))
  return folder
}
