// Raw stream-json: the library beside line readers with JSON.parse, the core beside a Rust parser, the command beside jq.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import readline from 'node:readline'
import { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { root, run } from '../scripts/tools.mjs'
import { writeLog } from './inputs.mjs'
import { figure, race, table, times } from './measure.mjs'

const require = createRequire(import.meta.url)
const { readLog, watchJsonLines } = require('..')
const split2 = require('split2')

const parse = (line) => (line ? JSON.parse(line) : undefined)
const megabytes = (file) => fs.statSync(file).size / 1e6

export async function bytes(inputs, folder) {
  const rows = []
  for (const { name, lines } of inputs) {
    const file = writeLog(path.join(folder, 'log.jsonl'), lines)
    const content = fs.readFileSync(file)
    const chunks = Array.from({ length: Math.ceil(content.length / 65536) }, (_, i) =>
      content.subarray(i * 65536, (i + 1) * 65536),
    )
    const peers = (open) => ({
      readline: () =>
        new Promise((done) => readline.createInterface({ input: open() }).on('line', parse).on('close', done)),
      split2: () => finished(open().pipe(split2(parse)).resume()),
    })
    const beside = async (ours, open) => {
      const ms = await race(
        { ours, ...peers(open) },
        { repeats: Math.ceil(2 / megabytes(file)), rounds: 7, warmUps: 2 },
      )
      return `${times(Math.min(ms.readline, ms.split2) / ms.ours)} (${figure((megabytes(file) * 1000) / ms.ours)} MB/s)`
    }
    const [fromMemory, fromFile] = [() => Readable.from(chunks, { objectMode: false }), () => fs.createReadStream(file)]
    rows.push([
      name,
      figure(megabytes(file)),
      await beside(() => watchJsonLines(fromMemory()).outcome(), fromMemory),
      await beside(() => watchJsonLines(fromFile()).outcome(), fromFile),
      await beside(() => readLog(file), fromFile),
    ])
  }
  const headings = ['Input', 'MB', 'watchJsonLines, from memory', 'watchJsonLines, from a file', 'readLog']
  table('Times as fast as the faster of split2 and readline, with JSON.parse', headings, rows)
}

export function core(inputs, folder) {
  const files = inputs.map(({ lines }, i) => writeLog(path.join(folder, `${i}.jsonl`), lines))
  const output = run(
    'cargo',
    ['run', '--release', '--quiet', '--manifest-path', 'bench/core/Cargo.toml', '--', ...files],
    { capture: true },
  )
  const rows = output
    .trim()
    .split('\n')
    .map(parse)
    .map(([ours, peer], i) => [inputs[i].name, times(peer / ours), figure((megabytes(files[i]) * 1000) / ours)])
  table('The core on bytes, beside the claude-codes crate', ['Input', 'Times as fast', 'MB/s'], rows)
}

export async function command(inputs, folder) {
  if (spawnSync('jq', ['--version']).error) return console.log('\nThe command was not measured: jq is not on PATH.')
  const rows = []
  for (const { name, lines } of inputs.filter((input) => input.isLarge)) {
    const whole = writeLog(path.join(folder, 'whole.jsonl'), lines, 200e6)
    const parts = fs.mkdtempSync(path.join(folder, 'parts-'))
    const files = Array.from(
      { length: Math.round(megabytes(whole) / megabytes(writeLog(path.join(parts, '0'), lines))) },
      (_, i) => writeLog(path.join(parts, `${i}`), lines),
    )
    const silently =
      (program, ...args) =>
      () =>
        spawnSync(program, args, { stdio: 'ignore' })
    const turnstate = (...args) => silently(process.execPath, path.join(root, 'bin/turnstate.js'), ...args)
    const jq = (...paths) => silently('jq', '-c', 'select(.type == "result")', ...paths)
    const contenders = {
      jq: jq(whole),
      watch: turnstate('watch', '--json', whole),
      jqParts: jq(...files),
      report: turnstate('report', parts),
    }
    const ms = await race(contenders, { rounds: 3, warmUps: 0 })
    rows.push([name, times(ms.jq / ms.watch), times(ms.jqParts / ms.report)])
    fs.rmSync(parts, { recursive: true })
  }
  table('The command on 200 MB, times as fast as jq selecting the results', ['Input', 'watch --json', 'report'], rows)
}
