// What the host changed on a running Query, such as its permission mode. A later attempt must start with the same.
import { memberOf, type QueryLike } from './query.js'

type Method = (...args: unknown[]) => unknown

export const isChange = (method: string): boolean => /^(set|apply|toggle|update)[A-Z]/.test(method)

export class Changes {
  readonly #made = new Map<(query: QueryLike) => Promise<unknown>, string>()
  readonly #current: () => QueryLike | undefined

  /** `current` gives nothing between attempts. */
  constructor(current: () => QueryLike | undefined) {
    this.#current = current
  }

  recording(method: string): Method {
    return async (...args) => {
      const change = async (query: QueryLike): Promise<unknown> => (memberOf(query, method) as Method)(...args)
      const query = this.#current()
      this.#made.set(change, method)
      try {
        return query && (await change(query))
      } catch (error) {
        this.#made.delete(change)
        throw error
      }
    }
  }

  /** The CLI takes them in order, ahead of the prompt. */
  repeatOn(query: QueryLike, onLost: (method: string) => void): void {
    for (const [change, method] of this.#made) change(query).catch(() => onLost(method))
  }
}
