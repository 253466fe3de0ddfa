// A chat with one agent session: node examples/chat/server.mjs [--port N] [--real]
// It talks to a scripted API unless --real is given, which uses your own credentials and working directory.
import fs from 'node:fs'
import http from 'node:http'
import { text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import { query } from '@anthropic-ai/claude-agent-sdk'
import { openSession } from 'turnstate'
import { scriptedApi } from './script.mjs'

const { values: flags } = parseArgs({
  options: { port: { type: 'string', default: '8787' }, real: { type: 'boolean' } },
})
const api = flags.real ? undefined : await scriptedApi()
const FILES = {
  '/': ['page.html', 'text/html'],
  '/page.js': ['page.js', 'text/javascript'],
  '/page.css': ['page.css', 'text/css'],
}
const MAX_BODY_BYTES = 100_000

const pages = new Set()
/** Open permission asks, by tool call. */
const asks = new Map()
let session
let resume

const broadcast = (event) => pages.forEach((page) => page.write(`data: ${JSON.stringify(event)}\n\n`))
const showStatus = () =>
  broadcast({ kind: 'status', state: session?.snapshot().state ?? 'idle', asks: [...asks.values()] })

function canUseTool(toolName, input, { toolUseID: id, signal }) {
  return new Promise((resolve) => {
    const answer = (allow) => {
      asks.delete(id)
      showStatus()
      resolve(allow ? { behavior: 'allow', updatedInput: input } : { behavior: 'deny', message: 'The person said no.' })
    }
    asks.set(id, { id, toolName, input, answer })
    signal.addEventListener('abort', () => answer(false))
    showStatus()
  })
}

function open() {
  return openSession(query, { options: { ...api?.options, includePartialMessages: true, canUseTool, resume } })
    .on('message', ({ event, parent_tool_use_id: parent }) => {
      if (event?.delta?.type === 'text_delta' && !parent) broadcast({ kind: 'text', text: event.delta.text })
    })
    .on('signal', ({ subtype, outcome }) => {
      // If the process dies, the next prompt opens another on the same conversation.
      if (subtype === 'run_ended') [session, resume] = [undefined, outcome.resumable ? outcome.sessionId : undefined]
      if (subtype === 'state_changed' || subtype === 'run_ended') showStatus()
    })
}

const ACTIONS = {
  async '/send'(prompt) {
    broadcast({ kind: 'prompt', text: prompt })
    const { status, reason } = await (session ??= open()).send(prompt)
    broadcast({ kind: 'ending', status, reason })
  },
  '/allow': (id) => asks.get(id)?.answer(true),
  '/deny': (id) => asks.get(id)?.answer(false),
  '/stop': () => session?.interrupt({ cancelQueued: true }),
}

/** The Host check stops DNS rebinding; the others stop pages of any other origin. */
function isOurs({ headers }) {
  const isOurHost = ['127.0.0.1', 'localhost'].some((name) => headers.host === `${name}:${server.address().port}`)
  const isOurOrigin = [undefined, `http://${headers.host}`].includes(headers.origin)
  return isOurHost && isOurOrigin && [undefined, 'none', 'same-origin'].includes(headers['sec-fetch-site'])
}

const server = http.createServer(async (req, res) => {
  res.setHeader('content-security-policy', "default-src 'self'; frame-ancestors 'none'")
  if (!isOurs(req)) return res.writeHead(403).end()
  if (req.method === 'POST' && ACTIONS[req.url]) {
    if (!(req.headers['content-length'] <= MAX_BODY_BYTES)) return res.writeHead(413).end()
    const body = await text(req).catch(() => undefined)
    if (body !== undefined) void ACTIONS[req.url](body)
    res.writeHead(202).end()
  } else if (req.url === '/events') {
    pages.add(res.writeHead(200, { 'content-type': 'text/event-stream' }).on('close', () => pages.delete(res)))
    showStatus()
  } else if (FILES[req.url]) {
    const [name, type] = FILES[req.url]
    res
      .writeHead(200, { 'content-type': `${type}; charset=utf-8` })
      .end(fs.readFileSync(new URL(name, import.meta.url)))
  } else {
    res.writeHead(404).end()
  }
})
server.listen(Number(flags.port), '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))

for (const name of ['SIGINT', 'SIGTERM']) {
  process.once(name, async () => {
    await session?.stop()
    api?.close()
    process.exit()
  })
}
