import { spawn } from 'node:child_process'
import { once } from 'node:events'
import http from 'node:http'
import readline from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { execute, ROOT } from '../support/command.mjs'
import { until } from '../support/live.mjs'

async function chat() {
  const server = spawn(process.execPath, ['examples/chat/server.mjs', '--port', '0'], {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  onTestFinished(() => (server.kill(), once(server, 'exit')))
  const [url] = await once(readline.createInterface(server.stdout), 'line')
  const request = (path, { body, headers } = {}) =>
    once(http.request(url + path, { method: body === undefined ? 'GET' : 'POST', headers }).end(body), 'response').then(
      ([res]) => res,
    )
  return request
}

test('the chat streams text, asks, stops, and shows a failure with its hint', async () => {
  const request = await chat()
  const events = []
  const lines = readline.createInterface(await request('/events'))
  lines.on('error', () => {}).on('line', (line) => line && events.push(JSON.parse(line.slice('data: '.length))))
  async function say(body, meanwhile) {
    events.length = 0
    await request('/send', { body })
    await meanwhile?.()
    const ending = await until(() => events.find(({ kind }) => kind === 'ending'))
    return { ...ending, text: events.flatMap(({ kind, text }) => (kind === 'text' ? text : [])).join('') }
  }
  const answering = (path) => async () => {
    const { asks } = await until(() =>
      events.find((event) => event.state === 'requires_action' && event.asks.length > 0),
    )
    await request(path, { body: asks[0].id })
  }
  const stopping = () =>
    until(() => events.some(({ kind }) => kind === 'text')).then(() => request('/stop', { body: '' }))

  expect((await say('tool', answering('/deny'))).text).toContain('leave it')
  expect((await say('tool', answering('/allow'))).text).toContain('The file is there.')
  expect((await say('long', stopping)).status).toBe('stopped')
  expect((await say('fail')).reason).toMatchObject({
    category: 'overloaded',
    hint: expect.stringContaining('Try again'),
  })
})

test('the chat accepts no request from another origin', async () => {
  const request = await chat()
  for (const headers of [
    { origin: 'http://other.example' },
    { origin: 'null' },
    { host: 'other.example' },
    { 'sec-fetch-site': 'same-site' },
  ]) {
    const responses = await Promise.all([request('/events', { headers }), request('/send', { headers, body: 'Hi' })])
    expect(responses.map(({ statusCode }) => statusCode)).toEqual([403, 403])
  }
  expect((await request('/')).statusCode).toBe(200)
})

test('the demo shows its three runs', async () => {
  const { code, stdout } = await execute(process.execPath, ['examples/demo.mjs'], { cwd: ROOT })
  expect(stdout).toMatch(
    /requires_action[^]*started by notification[^]*settled[^]*failed \(overloaded[^]*proxy_invalid/,
  )
  expect(code).toBe(0)
})
