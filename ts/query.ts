// What the glue knows of the SDK's Query. Everything is optional, since any async iterable may stand in for one.
import type { ChildProcess } from 'node:child_process'
import { within } from './timers.js'

export interface QueryLike extends AsyncIterable<unknown> {
  interrupt?(options?: { cancelQueued: boolean }): unknown
  stopTask?(taskId: string): unknown
  cancelAsyncMessage?(promptId: string): unknown
  close?(): unknown
  return?(): unknown
  /** Not in the SDK's types, but there from 0.2.112 on. Without it the SDK's own, slower, shutdown applies. */
  transport?: { process?: Pick<ChildProcess, 'exitCode' | 'signalCode' | 'stdout' | 'kill' | 'once'> }
}

export function memberOf(query: QueryLike | undefined, name: string): unknown {
  const member: unknown = query && Reflect.get(query, name)
  return typeof member === 'function' ? member.bind(query) : member
}

/** How long the CLI gets at each step: to exit by itself, to handle SIGTERM, and to die of SIGKILL. */
const EXIT_GRACE_MS = 2000

/** Waits until the Query's process is gone. With `force`, it is not left to wind down by itself. */
export async function endProcess(query: QueryLike | undefined, force: boolean): Promise<void> {
  const child = query?.transport?.process
  if (!child || child.exitCode !== null || child.signalCode) return
  // The oldest SDKs hide `signalCode`, so the end of the output is all that shows a kill.
  if (child.signalCode === undefined && child.stdout?.readableEnded) return
  const exited = new Promise((resolve) => {
    child.once('exit', resolve)
    child.once('error', (error) => error.name !== 'AbortError' && resolve(error))
  })
  if (!force && (await within(EXIT_GRACE_MS, exited))) return
  child.kill('SIGTERM')
  // A suspended CLI must run to end its tools.
  if (process.platform !== 'win32') child.kill('SIGCONT')
  if (await within(EXIT_GRACE_MS, exited)) return
  child.kill('SIGKILL')
  await within(EXIT_GRACE_MS, exited)
}
