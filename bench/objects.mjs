// The time that wrapping adds to each message, beside the OpenInference wrapper with a no-op tracer.
import { createRequire } from 'node:module'
import { drain, figure, race, table, times } from './measure.mjs'
import { parsed, turns } from './inputs.mjs'

const require = createRequire(import.meta.url)
const { openSession, start, watch } = require('..')
const { ClaudeAgentSDKInstrumentation } = require('@arizeai/openinference-instrumentation-claude-agent-sdk')

let current = []
async function* query() {
  for (const message of current) yield message
}
const peer = new ClaudeAgentSDKInstrumentation().manuallyInstrument({ query }).query
if (peer === query) throw new Error('the peer did not wrap query()')

const params = { prompt: 'Do the task.', options: { env: {} } }
const ignoreFailure = (error) => error.outcome ?? Promise.reject(error)
const CONTENDERS = {
  bare: () => drain(query()),
  peer: () => drain(peer(params)),
  watch: () => drain(watch(query())).catch(ignoreFailure),
  start: () => drain(start(query, params)).catch(ignoreFailure),
  openSession() {
    const session = openSession(query, { options: params.options }).on('message', () => {})
    void session.send(params.prompt)
    return session.outcome()
  },
}
const OURS = ['watch', 'start', 'openSession']

/** Nanoseconds added to each message. */
async function added(messages) {
  current = messages
  const { bare, ...wrapped } = await race(CONTENDERS, { repeats: Math.ceil(20_000 / messages.length), rounds: 21 })
  return Object.fromEntries(Object.entries(wrapped).map(([name, ms]) => [name, ((ms - bare) * 1e6) / messages.length]))
}

export async function objects(inputs) {
  const rows = []
  for (const { name, lines } of inputs) {
    const ns = await added(parsed(lines))
    rows.push([
      name,
      lines.length,
      figure(ns.peer),
      ...OURS.map((ours) => `${figure(ns[ours])} (${times(ns[ours] / ns.peer)})`),
    ])
  }
  table('Nanoseconds added to each message, and the ratio to the peer', ['Input', 'Messages', 'Peer', ...OURS], rows)

  const [small, large] = [1000, 20e6].map((resultBytes) =>
    parsed(turns(1, { calls: 1, deltasPerReply: 0, resultBytes })),
  )
  const ratios = []
  for (const name of OURS) {
    const on = (messages) => () => ((current = messages), CONTENDERS[name]())
    const ms = await race({ small: on(small), large: on(large) }, { repeats: 500 })
    ratios.push(times(ms.large / ms.small))
  }
  table('A run with a 20 MB tool result, beside one with 1 kB', OURS, [ratios])
}
