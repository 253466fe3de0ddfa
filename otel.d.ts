import type { Attributes, MeterProvider, TracerProvider } from '@opentelemetry/api'
import type { Signal } from './index.js'

/** A Run or a Session. */
export interface Instrumentable {
  /** How its signals are heard. */
  on(event: 'signal', listener: (signal: Signal) => unknown): unknown
}

/** Where spans and counters go. */
export interface InstrumentOptions {
  /** The global one by default. */
  tracerProvider?: TracerProvider
  /** The global one by default. */
  meterProvider?: MeterProvider
  /** Added to the run's span. */
  attributes?: Attributes
}

/**
 * Records a span for the run and one for each turn, and counts runs, turns and retries by category and code.
 * No prompt, answer or error text is recorded. Call it before the run is read.
 * @returns The same Run or Session.
 */
export declare function instrument<Target extends Instrumentable>(target: Target, options?: InstrumentOptions): Target
