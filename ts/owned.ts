// A process that turnstate starts itself, for `start` and `openSession`.
import type { PromptEnding } from '../index.js'
import { expect, expectOptionalObject } from './arguments.js'
import { Channel } from './channel.js'
import { Core } from './core.js'
import type { Command, Relaunch } from './generated/protocol.js'
import { observed, type Options } from './observe.js'
import { isForModel } from './prompt.js'
import { type Driver, Pump, type Source } from './pump.js'
import { endProcess, type QueryLike } from './query.js'
import type { Fields } from './tape.js'
import { Alarm, quietly, within } from './timers.js'
import { splitSignal, type WithSignal } from './watch.js'
import { withSignals } from './with-signals.js'

export type QueryFunction = (params: { prompt: AsyncIterable<unknown>; options: Options }) => QueryLike

const STDERR_KEPT = 16 << 10
/** How long the SDK gets, once its process is gone, to hand over the last messages. */
const LAST_WORDS_MS = 500

export class Owned implements Driver {
  readonly pump: Pump
  query: QueryLike | undefined
  stderr = ''
  readonly readsToEnd = true
  /** Called for each process, to give it its prompts. */
  onLaunch: ((launch: Relaunch) => void) | undefined
  onEnd: (() => void) | undefined

  readonly #startQuery: QueryFunction
  readonly #options: Options
  readonly #signal: AbortSignal | undefined
  #input = new Channel<unknown>()
  #controller = new AbortController()
  /** Prompts that the core has not released yet. */
  #held = new Map<string, Fields>()
  #interruptWaiters: ((receipt: unknown) => void)[] = []
  #retryAlarm: Alarm | undefined

  constructor(
    mode: 'job' | 'session',
    query: unknown,
    given: unknown,
    withSignal: WithSignal | undefined,
    streamedPrompt: boolean,
  ) {
    expect(typeof query === 'function', 'query', "the SDK's query function itself", query)
    expectOptionalObject('options', given)
    const [settings, signal] = splitSignal(withSignal)
    const options = withSignals(given as Options | undefined)
    const env = Object.entries(options.env ?? {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    )
    const core = new Core(mode, settings, Date.now(), {
      streamedPrompt,
      keepsTranscript: options.persistSession !== false,
      resumes: Boolean(options.resume || options.continue),
      maxBudgetUsd: options.maxBudgetUsd as number | undefined,
      env: Object.fromEntries(env),
    })
    this.#startQuery = query as QueryFunction
    this.#options = options
    this.#signal = signal
    this.pump = new Pump(core)
    this.pump.driver = this
  }

  begin(): void {
    this.#launch(this.pump.core.firstLaunch())
    this.pump.stopOn(this.#options.abortController?.signal, 'abort')
    this.pump.stopOn(this.#signal, 'stop')
  }

  /** `accepted` is told the prompt's id before any signal can name it. A prompt that is refused has its ending returned. */
  offer(prompt: Fields, accepted?: (id: string) => void): PromptEnding | undefined {
    const hostChoseId = typeof prompt.uuid === 'string' && prompt.uuid !== ''
    const id = hostChoseId ? (prompt.uuid as string) : crypto.randomUUID()
    const outputs = this.pump.core.act({ prompt: { id, hostChoseId, isForModel: isForModel(prompt) } })
    const refusal = outputs?.find((output) => output.subtype === 'refuse')
    if (!refusal) {
      this.#held.set(id, hostChoseId ? prompt : { ...prompt, uuid: id })
      accepted?.(id)
    }
    this.pump.handle(outputs)
    return refusal?.ending
  }

  /** For an item of a prompt stream that is not a prompt. */
  pass(item: unknown): void {
    this.#input.push(item)
  }

  interrupt(options?: { cancelQueued?: boolean }): Promise<unknown> {
    return new Promise((resolve) => {
      this.#interruptWaiters.push(resolve)
      this.pump.act({ interrupt: { cancelQueued: options?.cancelQueued === true } })
    })
  }

  obey(command: Command): void {
    switch (command.subtype) {
      case 'send':
        this.#input.push(this.#held.get(command.promptId))
        return void this.#held.delete(command.promptId)
      case 'discard':
        return void this.#held.delete(command.promptId)
      case 'end_input':
        return this.#input.close()
      case 'interrupts_done':
        for (const resolve of this.#interruptWaiters.splice(0)) resolve(this.pump.interruptReceipt)
        this.pump.interruptReceipt = undefined
        return
      case 'retry':
        this.#retryAlarm = new Alarm(() => {
          this.pump.act('nextAttempt')
          this.#launch(command)
        })
        return this.#retryAlarm.set(Date.now() + command.delayMs, { keepsAlive: true })
    }
  }

  async release(source: Source, force: boolean): Promise<void> {
    const { query } = this
    const exited = endProcess(query, force)
    const done = new Promise<void>((resolve) => (source.whenDone = resolve))
    this.#input.discard()
    this.#held.clear()
    if (!source.isDone) this.#controller.abort(this.#options.abortController?.signal.reason)
    await exited
    if (!source.isDone) await within(LAST_WORDS_MS, done)
    void quietly(() => query?.close?.())
    if (!source.isDone) void quietly(() => query?.return?.())
  }

  ended(): void {
    this.#retryAlarm?.clear()
    this.onEnd?.()
  }

  #launch(launch: Relaunch): void {
    const controller = (this.#controller = new AbortController())
    const prompt = (this.#input = new Channel())
    this.stderr = ''
    const callersSignal = this.#options.abortController?.signal
    if (callersSignal?.aborted) controller.abort(callersSignal.reason)
    // A process that has been replaced may still call back.
    const isCurrent = (): boolean => controller === this.#controller
    const options = observed(this.#options, launch, controller, {
      act: (action) => isCurrent() && this.pump.act(action),
      onStderr: (text) => isCurrent() && (this.stderr = (this.stderr + text).slice(-STDERR_KEPT)),
    })
    let iterator: AsyncIterator<unknown>
    try {
      this.query = undefined
      this.query = this.#startQuery({ prompt, options })
      iterator = this.query[Symbol.asyncIterator]()
    } catch (error) {
      iterator = { next: () => Promise.reject(error) }
    }
    this.pump.read(iterator)
    this.onLaunch?.(launch)
  }
}
