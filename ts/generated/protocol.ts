// Generated from crates/core by `npm run generate`. Do not edit.
import type { Ask, PromptEnding, Wakeup } from '../../index.js'

export const SWITCHES = { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1', CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1' }

/**
 * Who is calling, which decides what the reducer can see and do.
 */
export type Mode = 'watch' | 'bytes' | 'job' | 'session'

/**
 * What `start` and `openSession` know from the options of `query()`.
 */
export type Launch = {
  streamedPrompt: boolean
  keepsTranscript: boolean
  resumes: boolean
  maxBudgetUsd?: number
  /**
   * Every variable that the CLI is given. A name can come twice, with different values.
   */
  env: Array<[string, string]>
}

/**
 * A prompt that the host wants sent.
 */
export type Offer = {
  id: string
  hostChoseId: boolean
  /**
   * It is neither a slash command nor marked `shouldQuery: false`.
   */
  isForModel: boolean
}

export type Action =
  | { tick: { heardAt: number | null } }
  | 'unreadable'
  | { prompt: Offer }
  | 'inputOver'
  | { promptSourceFailed: string }
  | { interrupt: { cancelQueued: boolean } }
  | 'interruptAnswered'
  | 'hostIntervened'
  | { askOpened: Ask }
  | { askClosed: string }
  | { wakeups: Array<Wakeup> }
  | 'storeTimedOut'
  | { changeLost: string }
  | 'watchesProcess'
  | 'stop'
  | 'abort'
  | 'nextAttempt'

export type Command =
  | { subtype: 'send'; promptId: string }
  | { subtype: 'discard'; promptId: string }
  | { subtype: 'refuse'; ending: PromptEnding }
  | { subtype: 'cancel_queued'; promptIds: Array<string> }
  | { subtype: 'interrupt'; cancelQueued: boolean }
  | { subtype: 'interrupts_done' }
  | { subtype: 'stop_tasks'; taskIds: Array<string> }
  | { subtype: 'end_input' }
  | { subtype: 'close'; force: boolean }
  | ({ subtype: 'retry' } & Relaunch)
  | { subtype: 'pass_abort_on' }

export type Relaunch = {
  delayMs: number
  /**
   * The session to resume, in place of whatever the options name.
   */
  resume?: string
  /**
   * The prompt to send in place of the original.
   */
  prompt?: string
  /**
   * What is left of `maxBudgetUsd`.
   */
  maxBudgetUsd?: number
}
