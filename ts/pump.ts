// Moves messages from a source through the core to the consumer, one at a time and only on demand. It owns the
// timer, and passes the core's commands to the driver.
import type { Outcome, Signal } from '../index.js'
import { Channel } from './channel.js'
import type { Core, Failure, Output } from './core.js'
import type { Action, Command } from './generated/protocol.js'
import { Listeners } from './listeners.js'
import type { QueryLike } from './query.js'
import { RunError } from './run-error.js'
import type { Source } from './source.js'
import { Alarm, quietly } from './timers.js'

/** What differs between a stream that is only watched and a process that is owned. */
export interface Driver {
  readonly query: QueryLike | undefined
  /** The end of the process's stderr. */
  readonly stderr: string
  /** A stop reads on until the CLI has wound up, to learn what it did and what that cost. */
  readonly readsToEnd: boolean
  /** The stream has ended, or must. Resolves when nothing of it is left. */
  release(source: Source, force: boolean): Promise<unknown> | undefined
  /** Carries out a command that the pump does not. */
  obey(command: Command): void
  /** What the Run has under a name that is not its own. */
  member(name: string): unknown
  /** What the Run has in place of the Query's method. */
  interrupt(options?: { cancelQueued?: boolean }): unknown
  ended?(): void
}

export class Pump {
  readonly core: Core
  readonly events = new Channel<unknown>()
  readonly listeners = new Listeners()
  readonly outcome: Promise<Outcome>
  driver!: Driver
  /** Makes bytes of a chunk. If it is set, the source yields chunks, and they are not passed on. */
  toBytes: ((chunk: unknown) => Uint8Array) | undefined
  /** The real cause of a failure, where that is not what the stream threw. */
  cause: Failure | undefined
  /** What the CLI answered to the last interrupt. */
  interruptReceipt: unknown
  hasEnded = false

  #resolveOutcome!: (outcome: Outcome) => void
  #source: Source | undefined
  #alarm = new Alarm(() => this.#isAwaited() && this.#tick(this.#heard))
  #heard = false
  #isDraining = false
  #isStopping = false
  #isConcluding = false
  #isStalled = false
  #thrown: Failure | undefined
  #passesAbortOn = false
  /** Outputs that wait their turn while a listener or the driver is being called. */
  #backlog: Output[] | undefined
  #stopListening: (() => void) | undefined

  constructor(core: Core) {
    this.core = core
    this.outcome = new Promise((resolve) => (this.#resolveOutcome = resolve))
  }

  read(iterator: AsyncIterator<unknown>): void {
    const source: Source = {
      iterator,
      isPulling: false,
      isDone: false,
      isDetached: false,
      onStep: (step) => {
        source.isPulling = false
        if (source.isDetached) return
        try {
          if (step.done) return this.#sourceEnded(source)
          this.#accept(step.value)
        } catch (error) {
          return this.#sourceBroke(source, error)
        }
        this.#pull()
      },
      onThrow: (error) => this.#sourceEnded(source, { error }),
    }
    this.#source = source
    this.#pull()
  }

  next(): Promise<IteratorResult<unknown, undefined>> {
    const step = this.events.next()
    this.#pull()
    return step
  }

  /** Reads on whether or not anybody asks. */
  drain(): void {
    this.#isDraining = true
    this.#pull()
  }

  stop(action: Action = 'stop'): Promise<Outcome> {
    this.#isStopping = true
    this.act(action)
    if (this.driver.readsToEnd) this.drain()
    return this.outcome
  }

  stopOn(signal: AbortSignal | undefined, action: Action): void {
    if (!signal || this.hasEnded) return
    if (signal.aborted) return void this.stop(action)
    const stop = (): void => void this.stop(action)
    const stopListening = this.#stopListening
    signal.addEventListener('abort', stop, { once: true })
    this.#stopListening = () => (signal.removeEventListener('abort', stop), stopListening?.())
  }

  act(action: Action): void {
    this.handle(this.core.act(action))
  }

  handle(outputs: Output[] | undefined): void {
    if (outputs && this.#backlog) this.#backlog.push(...outputs)
    else if (outputs) this.#dispatch(outputs)
    this.#setAlarm()
  }

  #pull(): void {
    const source = this.#source
    if (
      !(this.events.hasReader || this.#isDraining) ||
      !source ||
      source.isPulling ||
      source.isDone ||
      source.isDetached
    )
      return
    source.isPulling = true
    this.#heard = true
    try {
      Promise.resolve(source.iterator.next()).then(source.onStep, source.onThrow)
    } catch (error) {
      source.onThrow(error)
    }
    this.#setAlarm()
  }

  #accept(value: unknown): void {
    if (this.toBytes) return this.handle(this.core.pushBytes(this.toBytes(value)))
    let outputs = this.core.push(value)
    this.events.push(value)
    if (this.listeners.message.length > 0) {
      this.#backlog = outputs ??= []
      Listeners.call(this.listeners.message, value)
    }
    if (outputs) this.#dispatch(outputs)
    // A stall that was reported leaves no deadline, and a message that did not cross must bring one back.
    if (this.#isStalled) this.#tick(true)
  }

  #dispatch(outputs: Output[]): void {
    this.#backlog = outputs
    try {
      for (const output of outputs) {
        if (output.type === 'signal') this.#signal(output)
        else this.#obey(output)
      }
    } finally {
      this.#backlog = undefined
    }
  }

  #signal(signal: Signal): void {
    this.events.push(signal)
    if (signal.subtype === 'stalled') this.#isStalled = true
    if (signal.subtype === 'run_ended') this.#end(signal.outcome)
    Listeners.call(this.listeners.signal, signal)
  }

  #obey(command: Command): void {
    const source = this.#source
    const { query } = this.driver
    switch (command.subtype) {
      case 'interrupt':
        return void quietly(() => query?.interrupt?.(command.cancelQueued ? { cancelQueued: true } : undefined)).then(
          (receipt) => {
            this.interruptReceipt = receipt
            if (source === this.#source) this.act('interruptAnswered')
          },
        )
      case 'cancel_queued':
        return command.promptIds.forEach((id) => void quietly(() => query?.cancelAsyncMessage?.(id)))
      case 'stop_tasks':
        return command.taskIds.forEach((id) => void quietly(() => query?.stopTask?.(id)))
      case 'close':
        return source && void this.#conclude(source, command.force)
      case 'pass_abort_on':
        this.#passesAbortOn = true
        return
      default:
        this.driver.obey(command)
    }
  }

  #setAlarm(): void {
    // Silence is timed only while somebody waits. That also lets an abandoned run be collected.
    if (this.core.deadline < this.#alarm.at && this.#isAwaited()) this.#alarm.set(this.core.deadline)
  }

  #isAwaited(): boolean {
    return this.#isStopping || this.#source?.isPulling === true
  }

  #tick(heard: boolean): void {
    this.#heard = this.#isStalled = false
    this.act({ tick: { heardAt: heard ? Date.now() : null } })
  }

  #sourceEnded(source: Source, failure?: Failure): void {
    source.isPulling = false
    if (source.isDetached) return
    source.isDone = true
    source.failure = failure
    source.whenDone?.()
    void this.#conclude(source, false)
  }

  /** What it yielded cannot be used, and it is still open. */
  #sourceBroke(source: Source, error: unknown): void {
    source.failure = { error }
    source.isDetached = true
    void this.#conclude(source, true)
  }

  async #conclude(source: Source, force: boolean): Promise<void> {
    if (this.#isConcluding) return
    this.#isConcluding = true
    await quietly(() => this.driver.release(source, force))
    source.isDetached = true
    this.#isConcluding = false
    this.#source = undefined
    this.#alarm.clear()
    this.#thrown = source.failure
    this.handle(this.core.end(source.failure, this.driver.stderr))
  }

  #end(outcome: Outcome): void {
    this.hasEnded = true
    this.#alarm.clear()
    this.#stopListening?.()
    this.driver.ended?.()
    const cause = this.cause ?? this.#thrown
    if (outcome.status === 'failed')
      this.events.close({ error: new RunError(outcome, cause && { cause: cause.error }) })
    else this.events.close(this.#passesAbortOn ? this.#thrown : undefined)
    this.#resolveOutcome(outcome)
  }
}
