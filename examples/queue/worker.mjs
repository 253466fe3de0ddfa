// A BullMQ worker for agent jobs: node examples/queue/worker.mjs [SETTINGS_AS_JSON]
// The settings are { port, options, policy, worker }: Redis's port, options for query(), a retry policy, and options
// for the Worker. A job's data is { prompt }.
import { query } from '@anthropic-ai/claude-agent-sdk'
import { DelayedError, Queue, UnrecoverableError, Worker } from 'bullmq'
import { nextAttempt, start } from 'turnstate'

const { port = 6379, options, policy = { attempts: 5 }, worker: tuning } = JSON.parse(process.argv[2] ?? '{}')
const connection = { host: '127.0.0.1', port }
const queue = new Queue('agents', { connection })

async function runJob(job, token, lockLost) {
  const { prompt, resume, attempt = 1 } = job.data
  const run = start(query, { prompt, options }, { resume, signal: lockLost })
  run.on('signal', async (signal) => {
    // If this worker dies, the next one resumes the session instead of sending the prompt again.
    if (signal.subtype === 'turn_started') await job.updateData({ ...job.data, resume: signal.sessionId })
    if (signal.subtype === 'state_changed') await job.updateProgress({ state: signal.state })
  })
  const outcome = await run.outcome()
  if (outcome.status === 'succeeded') return outcome.text

  const { reason } = outcome
  const next = nextAttempt(outcome, attempt, policy)
  if (!next) throw new UnrecoverableError(`${reason.category}/${reason.code}: ${reason.hint}`)
  await job.updateData({ prompt, resume: next.resume, attempt: attempt + 1 })
  if (reason.category === 'usage_limit') {
    // The quota is the account's, so no worker takes any job until it resets.
    await queue.rateLimit(next.delayMs)
    throw Worker.RateLimitError()
  }
  await job.moveToDelayed(Date.now() + next.delayMs, token)
  throw new DelayedError()
}

// BullMQ honours rateLimit() only in workers that have a limiter.
const worker = new Worker('agents', runJob, { connection, limiter: { max: 1000, duration: 1000 }, ...tuning })
// Another worker may have the job by now, and two must not run one session.
worker.on('lockRenewalFailed', (ids) => ids.forEach((id) => worker.cancelJob(id)))
await worker.waitUntilReady()
console.log('ready')
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => worker.close().then(() => queue.close()))
