import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import net from 'node:net'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Queue, QueueEvents } from 'bullmq'
import { describe, expect, onTestFinished, test } from 'vitest'
import { execute, ROOT } from '../support/command.mjs'
import { until } from '../support/live.mjs'
import { bash, fail, failWithQuota, reply, stage, SUBSCRIPTION, text } from '../support/rig.mjs'

const hasRedis = !spawnSync('redis-server', ['--version']).error
if (!hasRedis) process.stderr.write('\nSKIPPED: the queue example, because redis-server is not on PATH.\n\n')

/** In a process group of its own, as a container or a service manager would run it. */
async function launch(program, args, readyWord) {
  const child = spawn(program, args, { detached: true, stdio: ['ignore', 'pipe', 'inherit'] })
  let output = ''
  child.stdout.on('data', (more) => (output += more))
  const kill = () => child.signalCode ?? (process.kill(-child.pid, 'SIGKILL'), once(child, 'exit'))
  onTestFinished(kill)
  await until(() => output.includes(readyWord))
  return { kill, pid: child.pid }
}

async function cluster(script, env) {
  const probe = net.createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  await launch('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], 'Ready to accept')
  const api = await stage(script, env)
  onTestFinished(api.close)

  const worker = (name) => {
    const options = { ...api.options, env: { ...api.options.env, WORKER: name }, allowedTools: ['Bash'] }
    const settings = {
      port,
      options,
      policy: { baseDelayMs: 100 },
      worker: { lockDuration: 4000, stalledInterval: 500 },
    }
    return launch(process.execPath, [path.join(ROOT, 'examples/queue/worker.mjs'), JSON.stringify(settings)], 'ready')
  }
  const workers = await Promise.all(['0', '1'].map(worker))
  const connection = { host: '127.0.0.1', port }
  const [queue, events] = [new Queue('agents', { connection }), new QueueEvents('agents', { connection })]
  onTestFinished(() => Promise.all([queue.close(), events.close()]))
  await events.waitUntilReady()
  const endings = []
  for (const name of ['completed', 'failed']) events.on(name, ({ jobId }) => endings.push(`${jobId} ${name}`))
  return {
    api,
    port,
    workers,
    queue,
    endings,
    add: (prompt) => queue.add('agent', { prompt }, { jobId: prompt, attempts: 3 }),
  }
}

describe.skipIf(!hasRedis)('two workers on one Redis', () => {
  test('every job ends once and no side effect repeats, though a worker is killed mid-job', async () => {
    const { api, workers, queue, endings, add } = await cluster(async ({ res, history }) => {
      const [job] = /JOB-[a-z]+/.exec(history)
      if (job === 'JOB-badkey') return fail(res, 401)
      if (!history.includes('tool_result')) return reply(res, [bash(`printenv WORKER >> ${job}`)])
      if (job === 'JOB-plain' || history.includes('Continue the task')) return reply(res, [text('Done.')])
      if (job === 'JOB-flaky') return fail(res, 500)
      // The CLI saves its transcript a moment late.
      await sleep(800)
      await workers[Number(api.read(job))].kill()
    })
    for (const job of ['JOB-flaky', 'JOB-badkey', 'JOB-plain']) await add(job)
    await until(() => endings.length === 3)
    await add('JOB-killed')
    await until(() => endings.length === 4)
    await sleep(1000)

    expect(endings.toSorted()).toEqual([
      'JOB-badkey failed',
      'JOB-flaky completed',
      'JOB-killed completed',
      'JOB-plain completed',
    ])
    for (const job of ['JOB-flaky', 'JOB-killed', 'JOB-plain']) expect(api.read(job), job).toMatch(/^\d\n$/)
    expect(await queue.getJob('JOB-badkey')).toMatchObject({
      attemptsStarted: 1,
      failedReason: expect.stringContaining('auth/'),
    })
    expect(await queue.getJob('JOB-killed')).toMatchObject({ attemptsStarted: 2, progress: { state: 'idle' } })
  })

  test('a usage limit pauses every worker until the reset', async () => {
    let resetsAt
    let limited = 0
    const { port, queue, endings, add } = await cluster(({ res }) => {
      resetsAt ??= Date.now() + 4000
      if (Date.now() >= resetsAt) return reply(res, [text('Done.')])
      limited++
      failWithQuota(res, resetsAt)
    }, SUBSCRIPTION)
    await add('first')
    await until(async () => (await queue.getRateLimitTtl()) > 1500)
    const second = await execute(process.execPath, [path.join(ROOT, 'examples/queue/add.mjs'), 'second', `${port}`])
    await until(() => endings.length === 2)
    expect([limited, second.stdout]).toEqual([1, 'running\nidle\n"Done."\n'])
    expect(endings).toContain('first completed')
  })
})
