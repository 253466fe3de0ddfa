// A scripted Messages API on loopback, and options that point the real CLI at it with a dummy key, a throw-away home
// and nothing from this process's environment but PATH.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import http from 'node:http'
import os from 'node:os'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

/** What the CLI reckons for one scripted answer: 100 tokens in and 20 out. */
export const USD_PER_ANSWER = 0.0006
const MODEL = 'claude-sonnet-4-5'

export const text = (words) => ({ type: 'text', text: words })
export const toolUse = (name, input) => ({ type: 'tool_use', id: `toolu_${randomUUID().slice(0, 8)}`, name, input })
export const bash = (command, more) => toolUse('Bash', { command, description: 'A step', ...more })
export const subagent = (prompt) =>
  toolUse('Agent', { description: 'Help', prompt, subagent_type: 'general-purpose', run_in_background: true })

/** Answers with a streamed assistant message, pausing for `pauseMs` after each piece of text. */
export async function reply(res, blocks, { pauseMs = 0 } = {}) {
  const send = (type, data) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`)
  res.writeHead(200, { 'content-type': 'text/event-stream' })
  const message = {
    id: `msg_${randomUUID().slice(0, 8)}`,
    type: 'message',
    role: 'assistant',
    model: MODEL,
    content: [],
  }
  send('message_start', { message: { ...message, stop_reason: null, usage: { input_tokens: 100, output_tokens: 1 } } })
  for (const [index, block] of blocks.entries()) {
    if (block.type === 'text') {
      send('content_block_start', { index, content_block: text('') })
      for (const part of block.text.match(/[^]{1,12}/gu) ?? []) {
        send('content_block_delta', { index, delta: { type: 'text_delta', text: part } })
        if (pauseMs) await sleep(pauseMs)
      }
    } else {
      send('content_block_start', { index, content_block: { ...block, input: {} } })
      send('content_block_delta', {
        index,
        delta: { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
      })
    }
    send('content_block_stop', { index })
  }
  const stop_reason = blocks.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn'
  send('message_delta', { delta: { stop_reason }, usage: { output_tokens: 20 } })
  send('message_stop', {})
  res.end()
}

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
}

/** Answers with an HTTP error in the API's own shape. */
export function fail(res, status, message = 'Scripted failure', headers = {}) {
  res.writeHead(status, { 'content-type': 'application/json', ...headers })
  res.end(JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }))
}

/** The CLI reads a quota's headers only when it is signed in to a subscription. */
export const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-oauth-token' }

export function failWithQuota(res, resetsAt) {
  fail(res, 429, 'Quota used up', {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAt / 1000)),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  })
}

/**
 * Starts the API. `script({ n, res, history, latest })` answers the nth request; `history` is the conversation as JSON,
 * and `latest` the part of it after the model last spoke.
 */
export async function stage(script, env = {}) {
  const histories = []
  const server = http.createServer(async (req, res) => {
    const body = await json(req).catch(() => undefined)
    if (!body || !/^\/v1\/messages(\?|$)/.test(req.url)) return fail(res, 404, 'Not found')
    const history = JSON.stringify(body.messages)
    const latest = JSON.stringify(
      body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1),
    )
    script({ n: histories.push(history), res, history, latest })
  })
  await new Promise((done) => server.listen(0, '127.0.0.1', done))
  const url = `http://127.0.0.1:${server.address().port}`
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'turnstate-')))
  const cwd = path.join(home, 'project')
  fs.mkdirSync(cwd)
  const variables = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    HOME: home,
    USERPROFILE: home,
    TMPDIR: home,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy-api-key',
    // A request for any other host ends here too.
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    ...env,
  }
  return {
    home,
    cwd,
    histories,
    options: {
      cwd,
      model: MODEL,
      env: Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined)),
    },
    /** A file in the working directory, or '' if it is not there. */
    read: (name) => (fs.existsSync(path.join(cwd, name)) ? fs.readFileSync(path.join(cwd, name), 'utf8') : ''),
    close() {
      server.closeAllConnections()
      server.close()
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}
