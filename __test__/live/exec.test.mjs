import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { turnstate } from '../support/command.mjs'
import { cliCommand, sdkBefore, stage, until, untilGone, untilShellGone } from '../support/live.mjs'
import { bash, fail, reply, text } from '../support/rig.mjs'

const exec = (api, { flags = ['--json'], args = ['-p', 'Do the task.'], input } = {}) =>
  turnstate(['exec', ...flags, '--', ...cliCommand(), '--model', api.options.model, '--allowedTools=Bash', ...args], {
    cwd: api.cwd,
    env: api.options.env,
    input,
  })

test('a success exits 0, with the flags and switches added, stdin passed on and no shell in between', async () => {
  const api = await stage(({ res }) => reply(res, [text('Done.')]))
  const { code, outcome } = await exec(api, { args: ['-p', '$(echo hi); `ls`'], input: 'FROM-STDIN' })
  expect([code, outcome.text, outcome.warnings]).toEqual([0, 'Done.', []])
  expect(api.histories[0]).toContain('$(echo hi); `ls`')
  expect(api.histories[0]).toContain('FROM-STDIN')
})

test('a 529 exits 75, and shows its hint', async () => {
  const { code, stdout } = await exec(await stage(({ res }) => fail(res, 529)), { flags: [] })
  expect(code).toBe(75)
  expect(stdout).toMatch(/failed: overloaded\/overloaded[^]*hint +Try again/)
})

test.skipIf(sdkBefore(220)).each(['stream-json', 'json'])('a refused start exits 78 (%s)', async (format) => {
  const api = await stage(() => {}, { HTTPS_PROXY: 'http://127.0.0.1:notaport' })
  const { code, outcome } = await exec(api, { args: ['-p', 'Hi', '--output-format', format] })
  expect([code, outcome.reason.code]).toEqual([78, 'proxy_invalid'])
})

test('a key of any shape is masked, and a session that is not kept is not resumable', async () => {
  const api = await stage(({ res }) => fail(res, 400, 'No route for dummy-api-key'))
  const { outcome } = await exec(api, { args: ['--no-session-persistence', '-p', 'Hi'] })
  expect(outcome).toMatchObject({ resumable: false, reason: { message: expect.stringContaining('for [redacted]') } })
})

describe.skipIf(process.platform === 'win32')('signals', () => {
  const notePids = 'echo $PPID > cli; echo $$ > shell'

  test('a kill after a tool ran exits 76', async () => {
    const api = await stage(({ n, res }) =>
      n === 1 ? reply(res, [bash(notePids)]) : process.kill(Number(api.read('cli')), 'SIGKILL'),
    )
    const { code, outcome } = await exec(api, { args: ['--permission-mode=acceptEdits', '-p', 'Hi'] })
    expect([code, outcome.reason.code]).toEqual([76, 'process_killed'])
  })

  test.each(['SIGINT', 'SIGTERM'])('%s is forwarded, exits 130 and leaves no child', async (signal) => {
    const api = await stage(({ res }) => reply(res, [bash(`${notePids}; tail -f shell`)]))
    const running = exec(api, { args: ['--permission-mode=acceptEdits', '-p', 'Hi'] })
    await until(() => api.read('shell'))
    await sleep(100)
    running.child.kill(signal)
    expect((await running).code).toBe(130)
    await Promise.all([untilGone(api.read('cli')), untilShellGone(api.read('shell'))])
  })

  test('a stall is reported, and can end the run', async () => {
    const { code, signals } = await exec(await stage(() => {}), {
      flags: ['--json', '--stall-after-ms', '4000', '--on-stall', 'stop'],
    })
    expect(signals.map(({ subtype }) => subtype)).toContain('stalled')
    expect([code, signals.at(-1).outcome.reason.code]).toEqual([75, 'stalled'])
  })
})
