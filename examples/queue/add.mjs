// Adds one job and follows it: node examples/queue/add.mjs PROMPT [REDIS_PORT]
import { Queue, QueueEvents } from 'bullmq'

const [prompt, port = 6379] = process.argv.slice(2)
const connection = { host: '127.0.0.1', port: Number(port) }
const [queue, events] = [new Queue('agents', { connection }), new QueueEvents('agents', { connection })]
await events.waitUntilReady()
const job = await queue.add('agent', { prompt })
events.on('progress', ({ jobId, data }) => jobId === job.id && console.log(data.state))
const ending = await job.waitUntilFinished(events).catch((error) => ((process.exitCode = 1), error.message))
// As JSON, so that the model's words cannot act on the terminal.
console.log(JSON.stringify(ending))
await Promise.all([queue.close(), events.close()])
