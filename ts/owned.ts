// A process that turnstate starts itself, for `start` and `openSession`.
import type { PromptEnding } from '../index.js'
import { expect, expectOptionalObject } from './arguments.js'
import { Changes, isChange } from './changes.js'
import { Channel } from './channel.js'
import { Core } from './core.js'
import type { Command, Relaunch } from './generated/protocol.js'
import { observed, type Options } from './observe.js'
import { isForModel } from './prompt.js'
import { type Driver, Pump } from './pump.js'
import { endProcess, memberOf, type QueryLike } from './query.js'
import { lastWords, type Source } from './source.js'
import type { Fields } from './tape.js'
import { Alarm, quietly, within } from './timers.js'
import { splitSignal, type WithSignal } from './watch.js'
import { inlineSettings, withSignals } from './with-signals.js'

export type QueryFunction = (params: { prompt: AsyncIterable<unknown>; options: Options }) => QueryLike

const STDERR_KEPT = 16 << 10
const STORE_GRACE_MS = 30_000

export function expectQuery(query: unknown): asserts query is QueryFunction {
  expect(typeof query === 'function', 'query', "the SDK's query function itself", query)
}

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
  /** One process is over, and the next has not started. */
  #isReleased = false
  #retryAlarm: Alarm | undefined
  #changes: Changes | undefined

  constructor(
    mode: 'job' | 'session',
    query: QueryFunction,
    given: unknown,
    withSignal: WithSignal | undefined,
    streamedPrompt: boolean,
  ) {
    expectOptionalObject('options', given)
    const [settings, signal] = splitSignal(withSignal)
    const options = withSignals(given as Options | undefined)
    const env = [options.env, inlineSettings(options.settings)?.env]
      .flatMap((variables) => Object.entries(variables ?? {}))
      .filter((entry): entry is [string, string] => typeof entry[1] === 'string')
    const core = new Core(mode, settings, Date.now(), {
      streamedPrompt,
      keepsTranscript: options.persistSession !== false,
      resumes: Boolean(options.resume || options.continue),
      maxBudgetUsd: options.maxBudgetUsd as number | undefined,
      env,
    })
    this.#startQuery = query
    if (settings?.retry)
      this.#changes = new Changes(() => (this.#isReleased && !this.pump.hasEnded ? undefined : this.query))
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

  member(name: string): unknown {
    const member = memberOf(this.query, name)
    return this.#changes && isChange(name) && member ? this.#changes.recording(name) : member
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
    this.#isReleased = true
    const exited = endProcess(query, force)
    this.#input.discard()
    this.#held.clear()
    if (!source.isDone) this.#controller.abort(this.#options.abortController?.signal.reason)
    await exited
    await lastWords(source)
    void quietly(() => query?.close?.())
    const returned = quietly(() => query?.return?.())
    // The SDK's `return()` waits for the store, which must have everything before the session is resumed.
    if (this.#options.sessionStore && !(await within(STORE_GRACE_MS, returned))) this.pump.act('storeTimedOut')
  }

  ended(): void {
    this.#retryAlarm?.clear()
    this.onEnd?.()
  }

  #launch(launch: Relaunch): void {
    const controller = (this.#controller = new AbortController())
    const prompt = (this.#input = new Channel())
    this.stderr = ''
    this.#isReleased = false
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
      this.#changes?.repeatOn(this.query, (method) => isCurrent() && this.pump.act({ changeLost: method }))
    } catch (error) {
      iterator = { next: () => Promise.reject(error) }
    }
    this.pump.read(iterator)
    this.onLaunch?.(launch)
  }
}
