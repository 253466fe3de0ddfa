// Runs over a stream that somebody else started.
import type { Settings } from '../index.js'
import { expect, expectOptionalObject, isAsyncIterable } from './arguments.js'
import { Core } from './core.js'
import { type Driver, Pump } from './pump.js'
import { endProcess, memberOf, type QueryLike } from './query.js'
import { Run } from './run.js'
import { lastWords, type Source } from './source.js'
import { quietly, within } from './timers.js'

export type WithSignal = Settings & { signal?: AbortSignal }

/** The SDK's own `return()` waits up to 2 seconds for its process. */
const RETURN_GRACE_MS = 2500

class Watched implements Driver {
  readonly stderr = ''
  /** A process works on while its consumer is slow, so what is left unread may include tool calls and cost. */
  readonly readsToEnd: boolean
  readonly query: QueryLike & { destroy?(): unknown }
  readonly #pump: Pump

  constructor(pump: Pump, stream: QueryLike) {
    this.#pump = pump
    this.query = stream
    this.readsToEnd = stream.transport !== undefined
    if (this.readsToEnd) pump.act('watchesProcess')
    // A Node stream's error is thrown by the next read, and until then it must not be an uncaught one.
    if ('pipe' in stream) (stream as Partial<NodeJS.EventEmitter>).on?.('error', () => {})
  }

  interrupt(options?: { cancelQueued?: boolean }): unknown {
    this.#pump.act('hostIntervened')
    return this.query.interrupt?.(options as { cancelQueued: boolean })
  }

  member(name: string): unknown {
    // A Run over a Node or web stream must not pass for that stream.
    return 'pipe' in this.query || 'getReader' in this.query ? undefined : memberOf(this.query, name)
  }

  obey(): void {}

  async release(source: Source, force: boolean): Promise<void> {
    const { query } = this
    // Older SDKs throw for an abort while their process is still at work.
    if (source.isDone) return source.failure && endProcess(query, true)
    source.isDetached ||= !this.readsToEnd
    const exited = endProcess(query, force)
    void quietly(() => (query.close ?? query.destroy)?.call(query))
    if (!source.isDetached) await exited.then(() => lastWords(source))
    source.isDetached = true
    // `return()` on the Query's iterator can hang or leave the process, so it goes to the Query itself.
    const returned = quietly(() => (query.return ? query.return() : source.iterator.return?.()))
    // A generator does not return until its pending read is over, which may be never.
    await Promise.all([exited, source.isPulling || within(RETURN_GRACE_MS, returned)])
  }
}

export function splitSignal(settings: WithSignal | undefined): [Settings | undefined, AbortSignal | undefined] {
  expectOptionalObject('settings', settings)
  if (!settings) return [undefined, undefined]
  const { signal, ...rest } = settings
  expect(
    signal === undefined || typeof signal?.addEventListener === 'function',
    'settings.signal',
    'an AbortSignal',
    signal,
  )
  return [rest, signal]
}

function follow(mode: 'watch' | 'bytes', stream: QueryLike, settingsWithSignal: WithSignal | undefined): Run {
  const [settings, signal] = splitSignal(settingsWithSignal)
  const pump = new Pump(new Core(mode, settings, Date.now()))
  pump.driver = new Watched(pump, stream)
  if (mode === 'bytes') pump.toBytes = toBytes
  pump.read('getReader' in stream ? cancellable(stream as ReadableStream) : stream[Symbol.asyncIterator]())
  pump.stopOn(signal, 'stop')
  return new Run(pump)
}

/** A web stream's own iterator cannot be left while a read is pending. */
function cancellable(stream: ReadableStream<unknown>): AsyncIterator<unknown> {
  const reader = stream.getReader()
  return {
    next: () => reader.read() as Promise<IteratorResult<unknown>>,
    return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
  }
}

function toBytes(chunk: unknown): Uint8Array {
  if (chunk instanceof Uint8Array) return chunk
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength)
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk)
  expect(typeof chunk === 'string', 'a chunk', 'bytes or a string; for SDK messages use watch()', chunk)
  return Buffer.from(chunk)
}

export function watch(stream: unknown, settings?: WithSignal): Run {
  expect(isAsyncIterable(stream), 'stream', 'what query() returns, or another async iterable of messages', stream)
  return follow('watch', stream, settings)
}

export function watchJsonLines(bytes: unknown, settings?: WithSignal): Run {
  expect(isAsyncIterable(bytes), 'bytes', 'a Node stream, a web stream or an async iterable of chunks', bytes)
  return follow('bytes', bytes, settings)
}
