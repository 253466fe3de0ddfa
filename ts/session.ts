import type { PromptEnding, Signal } from '../index.js'
import { expect, expectOnly, expectOptionalObject } from './arguments.js'
import { Handle } from './handle.js'
import { expectQuery, Owned } from './owned.js'
import { isUserMessage, userMessage } from './prompt.js'
import type { WithSignal } from './watch.js'

class Session extends Handle {
  readonly #owned: Owned
  readonly #sends = new Map<string, (ending: PromptEnding) => void>()
  #settledWaiters: (() => void)[] = []

  constructor(owned: Owned) {
    super(owned.pump)
    this.#owned = owned
    this.on('signal', (signal: Signal) => this.#onSignal(signal))
    owned.pump.events.discard()
    owned.begin()
    owned.pump.drain()
  }

  send(prompt: unknown): Promise<PromptEnding> {
    expect(
      isUserMessage(prompt) || typeof prompt === 'string',
      'prompt',
      "a string or a message of type 'user'",
      prompt,
    )
    return new Promise((resolve) => {
      const message = typeof prompt === 'string' ? userMessage(prompt) : prompt
      const refusal = this.#owned.offer(message, (id) => this.#sends.set(id, resolve))
      if (refusal) resolve(refusal)
    })
  }

  settled(): Promise<void> {
    return this.snapshot().settled ? Promise.resolve() : new Promise((resolve) => this.#settledWaiters.push(resolve))
  }

  #onSignal(signal: Signal): void {
    if (signal.subtype === 'prompt_ended') {
      const { type: _type, subtype: _subtype, ...ending } = signal
      this.#sends.get(ending.promptId)?.(ending)
      this.#sends.delete(ending.promptId)
    } else if (signal.subtype === 'settled' || signal.subtype === 'run_ended') {
      for (const resolve of this.#settledWaiters.splice(0)) resolve()
    }
  }
}

export function openSession(
  query: unknown,
  params?: { options?: unknown; prompt?: unknown },
  settings?: WithSignal,
): Session {
  expectQuery(query)
  expectOptionalObject('params', params)
  expect(params?.prompt === undefined, 'params.prompt', 'none: pass prompts to session.send()', params?.prompt)
  expectOnly('params', params, ['options'])
  return new Session(new Owned('session', query, params?.options, settings, true))
}
