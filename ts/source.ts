import type { Failure } from './core.js'
import { within } from './timers.js'

/** One stream that is being read. */
export interface Source {
  readonly iterator: AsyncIterator<unknown>
  isPulling: boolean
  isDone: boolean
  /** Whatever it still yields is dropped. */
  isDetached: boolean
  failure?: Failure
  whenDone?: () => void
  onStep(step: IteratorResult<unknown>): void
  onThrow(error: unknown): void
}

/** How long the SDK gets, once its process is gone, to hand over the last messages. */
const LAST_WORDS_MS = 500

export async function lastWords(source: Source): Promise<void> {
  if (!source.isDone) await within(LAST_WORDS_MS, new Promise<void>((resolve) => (source.whenDone = resolve)))
}
