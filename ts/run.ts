import type { Outcome } from '../index.js'
import { Handle } from './handle.js'
import type { Pump } from './pump.js'

/** The iterator that users hold. It settles who reads: their loop, or `outcome()`. */
export class Run extends Handle implements AsyncIterableIterator<unknown> {
  readonly #pump: Pump
  #hasLoop = false
  #isConsumed = false

  constructor(pump: Pump) {
    super(pump)
    this.#pump = pump
  }

  [Symbol.asyncIterator](): this {
    if (this.#isConsumed) throw alreadyConsumed()
    this.#hasLoop = true
    return this
  }

  next(): Promise<IteratorResult<unknown, undefined>> {
    return this.#isConsumed ? Promise.reject(alreadyConsumed()) : this.#pump.next()
  }

  async return(value?: unknown): Promise<IteratorReturnResult<unknown>> {
    this.#pump.events.discard()
    await this.stop()
    return { done: true, value }
  }

  async throw(error: unknown): Promise<never> {
    await this.return()
    throw error
  }

  override outcome(): Promise<Outcome> {
    const pump = this.#pump
    if (!this.#hasLoop && !pump.events.hasReader && !pump.hasEnded) {
      this.#isConsumed = true
      pump.events.discard()
      pump.drain()
    }
    return pump.outcome
  }
}

const alreadyConsumed = (): Error =>
  new Error('turnstate: outcome() has begun to consume this run, so a loop would miss events. Start the loop first.')
