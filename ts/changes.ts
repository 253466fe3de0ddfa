// What the host changed on a running Query, such as its permission mode. A later attempt must start with the same.
import { memberOf, type QueryLike } from './query.js'
import { quietly } from './timers.js'

type Method = (...args: unknown[]) => unknown

export const isChange = (method: string): boolean => /^(set|apply|toggle|update)[A-Z]/.test(method)

export class Changes {
  readonly #made = new Set<(query: QueryLike) => unknown>()
  readonly #current: () => QueryLike | undefined

  /** `current` gives nothing between attempts. */
  constructor(current: () => QueryLike | undefined) {
    this.#current = current
  }

  recording(method: string): Method {
    return async (...args) => {
      const change = (query: QueryLike): unknown => (memberOf(query, method) as Method)(...args)
      const query = this.#current()
      this.#made.add(change)
      try {
        return query && (await change(query))
      } catch (error) {
        this.#made.delete(change)
        throw error
      }
    }
  }

  /** The CLI takes them in order, ahead of the prompt. */
  repeatOn(query: QueryLike): void {
    for (const change of this.#made) void quietly(() => change(query))
  }
}
