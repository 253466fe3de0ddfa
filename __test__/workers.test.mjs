import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { Worker } from 'node:worker_threads'
import { watch } from 'turnstate'
import { expect, test } from 'vitest'
import { ROOT, scratch } from './support/command.mjs'
import { goodTurn, replay, toJsonLines } from './support/streams.mjs'

const WORKER = `
  const { parentPort, workerData: { root, messages, log } } = require('node:worker_threads')
  const { readLog, watch } = require(root)
  async function* turns(count) { while (count--) { yield* messages; await new Promise(setImmediate) } }
  Promise.all([watch(turns(1)).outcome(), readLog(log)]).then((outcomes) => {
    watch(turns(Infinity)).outcome()
    for (let i = 0; i < 4; i++) readLog(log)
    parentPort.postMessage(outcomes.map(({ status }) => status))
  })`

test('it loads in worker threads, which can be ended mid-run', async () => {
  const log = path.join(scratch(), 'long.jsonl')
  fs.writeFileSync(log, toJsonLines(goodTurn()).repeat(20_000))
  async function runAndEnd() {
    const worker = new Worker(WORKER, { eval: true, workerData: { root: ROOT, messages: goodTurn(), log } })
    expect(await once(worker, 'message')).toEqual([['succeeded', 'succeeded']])
    await worker.terminate()
  }
  for (let round = 0; round < 3; round++) await Promise.all([runAndEnd(), runAndEnd()])
  expect((await watch(replay(goodTurn())).outcome()).status).toBe('succeeded')
})
