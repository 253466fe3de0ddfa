// What a Run and a Session have in common: controls of their own, and behind those, every method of the Query.
import type { Outcome, Snapshot } from '../index.js'
import type { EventName, Listener } from './listeners.js'
import type { Pump } from './pump.js'

export class Handle {
  readonly #pump: Pump

  constructor(pump: Pump) {
    this.#pump = pump
  }

  snapshot(): Snapshot {
    return this.#pump.core.snapshot()
  }

  outcome(): Promise<Outcome> {
    return this.#pump.outcome
  }

  stop(): Promise<Outcome> {
    return this.#pump.stop()
  }

  on(event: EventName, listener: Listener): this {
    this.#pump.listeners.add(event, listener)
    return this
  }

  off(event: EventName, listener: Listener): this {
    this.#pump.listeners.remove(event, listener)
    return this
  }

  interrupt(options?: { cancelQueued?: boolean }): unknown {
    return this.#pump.driver.interrupt(options)
  }

  stopTask(taskId: string): unknown {
    this.#pump.act('hostIntervened')
    return this.#pump.driver.query?.stopTask?.(taskId)
  }

  close(): void {
    void this.stop()
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop()
  }

  static {
    // Only names that the classes lack get this far, so their own methods pay nothing for the proxy.
    const forward: ProxyHandler<object> = {
      get(base, name, receiver: object) {
        if (name in base || !(#pump in receiver)) return Reflect.get(base, name, receiver)
        return typeof name === 'string' ? receiver.#pump.driver.member(name) : undefined
      },
    }
    Object.setPrototypeOf(this.prototype, new Proxy({}, forward))
  }
}
