import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { BIN, scratch, turnstate } from './support/command.mjs'
import { goodTurn, init, RECORDINGS, state, toJsonLines } from './support/streams.mjs'

const capture = (name, part) => path.join(RECORDINGS, 'cli', `${name}.${part}`)
const captures = fs.readdirSync(path.join(RECORDINGS, 'cli')).flatMap((name) => /(.*)\.exit$/.exec(name)?.[1] ?? [])
const EXIT_CODES = [
  [/^success/, 0],
  [/^api-(529|429)/, 75],
  [/^(api-500-after-tool|sig)/, 76],
  [/^startup-resume-not-found/, 1],
  [/^(api-401|limit|startup)/, 78],
]
const exitCodeOf = (name) => EXIT_CODES.find(([pattern]) => pattern.test(name))[1]

describe.each(captures)('capture %s', (name) => {
  const [stdout, stderr, exit] = ['stdout', 'stderr', 'exit'].map((part) =>
    fs.readFileSync(capture(name, part), 'utf8'),
  )

  test('watch, with and without stderr', async () => {
    const runs = await Promise.all([
      turnstate(['watch', capture(name, 'stdout')]),
      turnstate(['watch'], { input: stderr + stdout }),
    ])
    expect(runs.map(({ code }) => code)).toEqual([stdout ? exitCodeOf(name) : 2, exitCodeOf(name)])
  })

  test('exec', async () => {
    const player = path.join(scratch(), 'player.cjs')
    const write = (stream, content) => `process.${stream}.write(${JSON.stringify(content)});`
    fs.writeFileSync(player, `${write('stdout', stdout)}${write('stderr', stderr)}process.exitCode = ${exit}`)
    expect(await turnstate(['exec', '--', process.execPath, player])).toMatchObject({ code: exitCodeOf(name), stderr })
  })
})

test('--json gives each signal as it happens', async () => {
  const running = turnstate(['watch', '--json'], { input: null })
  running.child.stdin.write(toJsonLines([state('running')]))
  await once(running.child.stdout, 'readable')
  running.child.stdin.end(toJsonLines(goodTurn().slice(1)))
  expect((await running).outcome.status).toBe('succeeded')
})

test('--passthrough keeps the bytes, with each signal after its line', async () => {
  const input = Buffer.concat([
    Buffer.from(toJsonLines(goodTurn()).replaceAll('\n', '\r\n')),
    Buffer.from([0xff, 0x1b]),
  ])
  const plain = await turnstate(['watch', '--passthrough'], { input })
  expect([plain.bytes, plain.stderr]).toEqual([input, expect.stringContaining('succeeded')])
  const { signals } = await turnstate(['watch', '--passthrough', '--json'], { input: toJsonLines(goodTurn()).trim() })
  expect(signals.map(({ subtype }) => subtype).slice(0, 4)).toEqual([
    'session_state_changed',
    'state_changed',
    'init',
    'turn_started',
  ])
  expect(signals).toHaveLength(10)
})

test('text from the stream cannot act on a terminal, and NO_COLOR wins', async () => {
  const words = 'a\u001b]0;title\u0007\u009b2J\r'
  const env = { ...process.env, CLICOLOR_FORCE: '1', NO_COLOR: '1' }
  for (const fields of [{ result: words }, { result: words, is_error: true, terminal_reason: words }]) {
    for (const flags of [[], ['--json']]) {
      const { stdout } = await turnstate(['watch', ...flags], { input: toJsonLines(goodTurn(fields)), env })
      expect(stdout).toContain('title')
      expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u)
    }
  }
})

test('a closed pipe ends it quietly', async () => {
  const child = spawn(process.execPath, [BIN, 'watch', '--json'])
  child.stdout.destroy()
  child.stdin.write(toJsonLines([state('running'), init()]))
  expect(await Promise.all([once(child, 'exit'), text(child.stderr)])).toEqual([[141, null], ''])
})

test.each([
  [['watch', 'no-such.jsonl'], 2, /cannot read no-such\.jsonl/],
  [['watch', '--nonsense'], 2, /unexpected argument/],
  [[], 2, /Usage/],
  [['report', 'no-such-folder'], 2, /no-such-folder/],
  [['explain', 'nonsense'], 2, /no code or category/],
  [['exec', '--', 'no-such-program'], 78, /executable_not_found/],
  [['explain', 'proxy_invalid'], 0, /config[^]*fix_setup[^]*whole URL/],
  [['explain'], 0, /auth[^]*unknown/],
])('turnstate %j exits %i', async (args, code, words) => {
  const finished = await turnstate(args)
  expect([finished.code, finished.stdout + finished.stderr]).toEqual([code, expect.stringMatching(words)])
})

test('report groups runs, counts a file once, and sets aside what is no log', async () => {
  const folder = scratch()
  fs.mkdirSync(path.join(folder, 'deeper'))
  const copies = { a: 'success', 'deeper/b': 'success', c: 'api-529', d: 'sigkill-mid-turn' }
  for (const [name, source] of Object.entries(copies))
    fs.copyFileSync(capture(source, 'stdout'), path.join(folder, name))
  fs.writeFileSync(path.join(folder, 'notes.txt'), 'Not a log')
  const { signals } = await turnstate(['report', '--json', '.', 'a'], { cwd: folder })
  expect(signals[0]).toMatchObject({
    runs: 4,
    cost: { usd: 0.0012, complete: false },
    groups: [
      { status: 'succeeded', runs: 2 },
      { status: 'failed', category: 'overloaded', files: [`.${path.sep}c`] },
      { status: 'failed', category: 'crash', code: 'ended_mid_turn' },
    ],
    skipped: [{ file: expect.stringContaining('notes.txt') }],
  })
  expect((await turnstate(['report', folder])).stdout).toMatch(/4 runs, at least \$0\.0012[^]*overloaded +1 █+/)
})
