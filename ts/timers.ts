/** `setTimeout` fires at once when asked for more. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1

/** One timer, for the earliest time that it has been set to. It does not keep the process alive. */
export class Alarm {
  at = Infinity
  #timer: NodeJS.Timeout | undefined
  #ring: () => void

  constructor(ring: () => void) {
    this.#ring = ring
  }

  set(at: number, { keepsAlive = false } = {}): void {
    this.clear()
    this.at = at
    const delay = Math.max(at - Date.now(), 0)
    const fire = (): void => {
      if (delay > LONGEST_TIMEOUT_MS) return this.set(at, { keepsAlive })
      // After a blocked event loop, timers run before waiting input is read. One more turn lets that input in first.
      this.#start(() => (this.clear(), this.#ring()), 0, keepsAlive)
    }
    this.#start(fire, Math.min(delay, LONGEST_TIMEOUT_MS), keepsAlive)
  }

  clear(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.at = Infinity
  }

  #start(callback: () => void, delay: number, keepsAlive: boolean): void {
    this.#timer = setTimeout(callback, delay)
    if (!keepsAlive) this.#timer.unref?.()
  }
}

/** Whether the promise settled in time. */
export function within(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false)
    const settled = (): void => (clearTimeout(timer), resolve(true))
    promise.then(settled, settled)
  })
}

/** Calls something of the SDK's or the user's whose failure changes nothing. */
export async function quietly<T>(call: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await call()
  } catch {
    return undefined
  }
}
