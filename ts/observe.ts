// The options of one process: the caller's, with ears on what the stream does not show.
import type { Wakeup } from '../index.js'
import type { Action, Relaunch } from './generated/protocol.js'
import { type Fields, list } from './tape.js'

type Ask = { signal?: AbortSignal; toolUseID?: string; agentID?: string }

export interface Options extends Fields {
  abortController?: AbortController
  canUseTool?(toolName: string, input: unknown, ask: Ask): unknown
  stderr?(text: string): void
  hooks?: Record<string, unknown[] | undefined>
  env?: Record<string, unknown>
}

export interface Ears {
  act(action: Action): void
  onStderr(text: string): void
}

/** These say which conversation to open, and the session to resume replaces them all. */
const SESSION_OPTIONS = ['resume', 'continue', 'forkSession', 'sessionId', 'resumeSessionAt', 'resumeDropsTurn']

export function observed(options: Options, launch: Relaunch, abortController: AbortController, ears: Ears): Options {
  const { canUseTool, stderr, hooks } = options
  const onStop = async ({ session_crons }: Fields): Promise<object> => {
    ears.act({ wakeups: list(session_crons) as Wakeup[] })
    return {}
  }
  const result: Options = {
    ...options,
    abortController,
    hooks: { ...hooks, Stop: [...(hooks?.Stop ?? []), { hooks: [onStop] }] },
    stderr: (text) => (ears.onStderr(text), stderr?.(text)),
  }
  if (canUseTool) {
    result.canUseTool = async (toolName, input, ask) => {
      const toolUseId = ask?.toolUseID ?? crypto.randomUUID()
      const close = (): void => {
        ask?.signal?.removeEventListener('abort', close)
        ears.act({ askClosed: toolUseId })
      }
      ears.act({ askOpened: { toolName, toolUseId, agentId: ask?.agentID } })
      ask?.signal?.addEventListener('abort', close)
      try {
        return await canUseTool(toolName, input, ask)
      } finally {
        close()
      }
    }
  }
  if (launch.resume !== undefined) {
    for (const name of SESSION_OPTIONS) delete result[name]
    result.resume = launch.resume
  }
  if (launch.maxBudgetUsd !== undefined) result.maxBudgetUsd = launch.maxBudgetUsd
  return result
}
