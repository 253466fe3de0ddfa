import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { openSession } from 'turnstate'
import { expect, onTestFinished, test, vi } from 'vitest'
import { allow, sdkBefore, stage, until } from '../support/live.mjs'
import { bash, reply, text } from '../support/rig.mjs'
import { prompt, seeded } from '../support/streams.mjs'

/** Answers with the markers of the prompts that it has not answered yet, slowly if one of them says so. */
const echo = ({ res, latest }) =>
  setTimeout(
    () => reply(res, [text(latest.match(/P\d+!/g)?.join('') ?? 'Nothing.')]),
    latest.includes('slowly') ? 1500 : 20,
  )

async function open(script = echo, options = {}) {
  const api = await stage(script)
  const session = openSession(api.query, { options: { ...api.options, ...options } })
  onTestFinished(() => session.stop())
  return { api, session }
}

test('each send gets its own answer, with no listener attached', async () => {
  const { session } = await open()
  await session.settled()
  expect(await session.send('P1!')).toMatchObject({ status: 'succeeded', turn: { index: 0, text: 'P1!' } })
  expect(await session.send(prompt('P2!'))).toMatchObject({ status: 'succeeded', turn: { index: 1, text: 'P2!' } })
  await session.settled()
  await session.setPermissionMode('plan')
  expect(session.snapshot()).toMatchObject({ state: 'idle', activity: 'idle', settled: true, cost: { usd: 0.0012 } })
  expect(await session.stop()).toMatchObject({ status: 'succeeded', turnCount: 2 })
  expect(await session.send('P3!')).toMatchObject({ status: 'stopped', reason: { code: 'run_over' } })
})

test('merged prompts each settle with the turn that answered them', async () => {
  const { session } = await open()
  const markers = ['P1!', 'P2!', 'P3!']
  const endings = await Promise.all(markers.map((marker) => session.send(marker)))
  endings.forEach(({ turn }, i) => expect(turn.text).toContain(markers[i]))
})

test.skipIf(sdkBefore(220))('a folded prompt shares the turn, and a superseded one is stopped', async () => {
  const { api, session } = await open(
    ({ res, latest }) => {
      void reply(res, [latest.includes('work') ? bash('echo began >> log; sleep 1') : text('Done.')])
    },
    { canUseTool: allow },
  )
  const first = session.send('work')
  await until(() => api.read('log'))
  const folded = await session.send('and this')
  expect(folded.turn.promptIds).toEqual([(await first).promptId, folded.promptId])

  const superseded = session.send('work')
  await until(() => api.read('log') === 'began\nbegan\n')
  expect(await session.send(prompt('urgent', { priority: 'now' }))).toMatchObject({ status: 'succeeded' })
  expect(await superseded).toMatchObject({ status: 'stopped', reason: { category: 'cancelled' } })
})

test('a prompt that is cancelled in the queue settles without a turn', async () => {
  const { api, session } = await open()
  const sends = [session.send('P1! slowly')]
  await until(() => api.histories.length > 0)
  sends.push(session.send('P2!'))
  await session.interrupt({ cancelQueued: true })
  const [running, queued] = await Promise.all(sends)
  expect(running).toMatchObject({ status: 'stopped', reason: { code: 'interrupted' } })
  expect(queued).toMatchObject({ status: 'stopped', reason: { code: 'prompt_cancelled' } })
  expect(queued.turn).toBeUndefined()
})

test('a prompt that a hook blocks is stopped, and its words stay out of the ending', async () => {
  const block = async (input) => (input.prompt.includes('swordfish') ? { decision: 'block', reason: 'No secrets' } : {})
  const { session } = await open(echo, { hooks: { UserPromptSubmit: [{ hooks: [block] }] } })
  const ending = await session.send('The word is swordfish')
  expect(ending).toMatchObject({ status: 'stopped', reason: { category: 'hook' } })
  expect(JSON.stringify(ending)).not.toContain('swordfish')
  expect((await session.send('P2!')).turn.text).toBe('P2!')
})

test('a reused uuid is refused without touching the prompt that has it', async () => {
  const { session } = await open()
  const uuid = randomUUID()
  const [first, second] = await Promise.all([
    session.send(prompt('P1!', { uuid })),
    session.send(prompt('P2!', { uuid })),
  ])
  expect(first).toMatchObject({ status: 'succeeded', turn: { text: 'P1!' } })
  expect(second).toMatchObject({ status: 'failed', reason: { code: 'prompt_id_reused' } })
})

test.skipIf(sdkBefore(220))('a uuid from before a resume does not hang', async () => {
  const { api, session } = await open()
  const message = prompt('P1!', { uuid: randomUUID() })
  await session.send(message)
  const resumed = openSession(api.query, { options: { ...api.options, resume: (await session.stop()).sessionId } })
  onTestFinished(() => resumed.stop())
  expect(await resumed.send(message)).toMatchObject({ status: 'failed', reason: { code: 'prompt_refused' } })
  expect((await resumed.send('P2!')).turn.text).toBe('P2!')
})

test('sends that are pending when the process dies settle as a crash', async () => {
  const { api, session } = await open(() => api.kill('SIGKILL'))
  const endings = await Promise.all([
    session.send('P1!'),
    session.send(prompt('P2!', { priority: 'later' })),
    session.settled(),
  ])
  expect(endings.slice(0, 2)).toMatchObject([{ reason: { category: 'crash' } }, { reason: { category: 'crash' } }])
})

test('a listener that throws does not wedge the session', async () => {
  const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
  onTestFinished(() => warnings.mockRestore())
  const { session } = await open()
  const types = new Set()
  session.on('message', () => Promise.reject(new Error('later')))
  session.on('signal', () => JSON.parse('at once'))
  session.on('message', ({ type }) => types.add(type))
  expect((await session.send('P1!')).status).toBe('succeeded')
  expect(types).toContain('result')
  expect(warnings).toHaveBeenCalled()
})

test('an interrupt before the CLI is ready is not lost, and spares the next prompt', async () => {
  const { session } = await open(({ res, latest }) => latest.includes('P2!') && reply(res, [text('Done.')]))
  const [first, , , second] = await Promise.all([
    session.send('P1!'),
    session.interrupt(),
    session.interrupt(),
    session.send('P2!'),
  ])
  expect([first.status, second.status]).toEqual(['stopped', 'succeeded'])
})

test('an interrupt while idle does not hit the next turn', async () => {
  const { session } = await open()
  await session.send('P1!')
  void session.interrupt()
  expect((await session.send('P2!')).status).toBe('succeeded')
})

test('200 sends with random timing and interrupts each settle exactly once', { timeout: 240_000 }, async () => {
  const random = seeded(3)
  const { session } = await open()
  const signalled = []
  session.on('signal', (signal) => signal.subtype === 'prompt_ended' && signalled.push(signal.promptId))
  const sends = []
  const interrupts = []
  let lastInterrupted = -1
  for (let i = 0; i < 200; i++) {
    sends.push(session.send(`P${i}!`))
    if (random() < 0.7) await sleep(random() * 120)
    if (random() < 0.15) {
      interrupts.push(session.interrupt({ cancelQueued: random() < 0.3 }))
      lastInterrupted = i
    }
  }
  const endings = await Promise.all(sends)
  await Promise.all([...interrupts, session.settled()])
  expect(signalled.toSorted()).toEqual([...new Set(endings.map(({ promptId }) => promptId))].toSorted())
  expect(signalled).toHaveLength(200)
  expect(new Set(endings.map(({ status }) => status))).toEqual(new Set(['succeeded', 'stopped']))
  endings.forEach(({ status, turn }, i) => {
    if (i > lastInterrupted) expect(status).toBe('succeeded')
    if (status === 'succeeded') expect(turn.text).toContain(`P${i}!`)
  })
})

test('a send after the process died fails with that cause', async () => {
  const { api, session } = await open()
  await session.send('P1!')
  api.kill('SIGKILL')
  await session.outcome()
  expect(await session.send('P2!')).toMatchObject({ status: 'failed', reason: { code: 'process_killed' } })
})
