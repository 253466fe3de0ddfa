import { expect, expectOnly, isAsyncIterable } from './arguments.js'
import { expectQuery, Owned } from './owned.js'
import { isUserMessage, userMessage } from './prompt.js'
import { Run } from './run.js'
import { isObject } from './tape.js'
import { quietly } from './timers.js'
import type { WithSignal } from './watch.js'

export function start(query: unknown, params: unknown, settings?: WithSignal): Run {
  expectQuery(query)
  expect(isObject(params), 'params', '{ prompt, options }', params)
  expectOnly('params', params, ['prompt', 'options'])
  const { prompt } = params
  const isText = typeof prompt === 'string'
  expect(isText || isAsyncIterable(prompt), 'params.prompt', 'a string or an async iterable of user messages', prompt)
  expect(
    isText || !settings?.resume,
    'params.prompt',
    'a string with settings.resume, as a stream cannot be replayed',
    prompt,
  )
  const owned = new Owned('job', query, params.options, settings, !isText)
  owned.onLaunch = (launch) => {
    if (typeof prompt !== 'string') return void relay(prompt as AsyncIterable<unknown>, owned)
    owned.offer(userMessage(launch.prompt ?? prompt))
    owned.pump.act('inputOver')
  }
  owned.begin()
  return new Run(owned.pump)
}

/** Reads the prompts here, because the SDK reports an iterable that throws as an abort. */
async function relay(prompts: AsyncIterable<unknown>, owned: Owned): Promise<void> {
  const { pump } = owned
  try {
    const iterator = prompts[Symbol.asyncIterator]()
    owned.onEnd = () => void quietly(() => iterator.return?.())
    for (let step = await iterator.next(); !step.done && !pump.hasEnded; step = await iterator.next()) {
      expect(isUserMessage(step.value), 'an item of params.prompt', "a message of type 'user'", step.value)
      owned.offer(step.value)
    }
    pump.act('inputOver')
  } catch (error) {
    pump.cause ??= { error }
    const words = await quietly(() => String(error instanceof Error ? error.message : error))
    void pump.stop({ promptSourceFailed: words ?? '' })
  }
}
