import type * as api from '../index.js'
import { expectTime } from './arguments.js'
import { Core, type Output } from './core.js'

/** The synchronous reducer, for hosts that own their loop and their timer. */
export class Reducer implements api.Reducer {
  #core: Core
  /** When the last message came. The core is not told of deltas until it asks. */
  #heardAt: number | null = null

  constructor(settings?: api.WatchSettings, now = Date.now()) {
    expectTime('now', now)
    this.#core = new Core('watch', settings, now)
  }

  get deadline(): number | undefined {
    return this.#core.deadline === Infinity ? undefined : this.#core.deadline
  }

  push(message: unknown, now = Date.now()): api.Signal[] {
    expectTime('now', now)
    const outputs = this.#core.push(message, now)
    this.#heardAt = now
    // A stall that was reported leaves no deadline, and a delta must bring one back.
    return !outputs && this.deadline === undefined ? this.tick(now) : this.#signals(outputs, now)
  }

  tick(now = Date.now()): api.Signal[] {
    expectTime('now', now)
    const heardAt = this.#heardAt
    this.#heardAt = null
    return this.#signals(this.#core.act({ tick: { heardAt } }, now), now)
  }

  stop(now = Date.now()): api.Signal[] {
    expectTime('now', now)
    return this.#signals(this.#core.act('stop', now), now)
  }

  end(error?: unknown, now = Date.now()): api.Signal[] {
    expectTime('now', now)
    return this.#signals(this.#core.end(error === undefined ? undefined : { error }, '', now), now)
  }

  snapshot(now = Date.now()): api.Snapshot {
    expectTime('now', now)
    return this.#core.snapshot(now)
  }

  /** There is no process here to interrupt or close, so a stop ends the run at once. */
  #signals(outputs: Output[] = [], now: number): api.Signal[] {
    const signals = outputs.filter((output) => output.type === 'signal')
    const isStopping = outputs.some(({ subtype }) => subtype === 'interrupt' || subtype === 'close')
    return isStopping ? [...signals, ...this.end(undefined, now)] : signals
  }
}
