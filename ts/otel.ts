// OpenTelemetry spans and counters from signals. No prompt, answer or error text is recorded.
import { type Attributes, context, metrics, type Span, SpanStatusCode, trace } from '@opentelemetry/api'
import type { Outcome, Reason, Signal, Turn } from '../index.js'
import type { InstrumentOptions, Instrumentable } from '../otel.js'

const SCOPE = 'turnstate'

function reasonAttributes(reason: Reason | undefined): Attributes {
  return reason ? { 'turnstate.category': reason.category, 'turnstate.code': reason.code } : {}
}

function finish(span: Span, { status, reason, usage, toolsRan }: Turn | Outcome): void {
  span.setAttributes({
    ...reasonAttributes(reason),
    'turnstate.status': status,
    'turnstate.remedy': reason?.remedy,
    'turnstate.tools_ran': toolsRan,
    // The conventions count cached input as input; the API does not.
    'gen_ai.usage.input_tokens': usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cacheReadInputTokens,
    'gen_ai.usage.cache_creation.input_tokens': usage.cacheCreationInputTokens,
  })
  if (status === 'succeeded') span.setStatus({ code: SpanStatusCode.OK })
  if (status === 'failed') {
    span.setAttribute('error.type', reason.code)
    span.setStatus({ code: SpanStatusCode.ERROR, message: `${reason.category}/${reason.code}` })
  }
  span.end()
}

export function instrument<Target extends Instrumentable>(target: Target, options: InstrumentOptions = {}): Target {
  if (typeof target?.on !== 'function') throw new TypeError('turnstate: instrument() expected a Run or a Session')
  const tracer = (options.tracerProvider ?? trace).getTracer(SCOPE)
  const meter = (options.meterProvider ?? metrics).getMeter(SCOPE)
  const count = (name: string, { status, reason }: { status?: string; reason?: Reason }, more?: Attributes): void =>
    meter
      .createCounter(`turnstate.${name}`)
      .add(1, { ...(status && { 'turnstate.status': status }), ...reasonAttributes(reason), ...more })

  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.provider.name': 'anthropic',
    ...options.attributes,
  }
  const run = tracer.startSpan('invoke_agent', { attributes })
  const insideRun = trace.setSpan(context.active(), run)
  const turns = new Map<number, Span>()

  target.on('signal', (signal: Signal) => {
    switch (signal.subtype) {
      case 'turn_started': {
        const identity = { 'turnstate.turn.index': signal.index, 'gen_ai.conversation.id': signal.sessionId }
        turns.set(signal.index, tracer.startSpan('turn', { attributes: identity }, insideRun))
        break
      }
      case 'turn_ended': {
        const { turn } = signal
        const span = turns.get(turn.index)
        turns.delete(turn.index)
        if (span)
          finish(
            span.setAttributes({ 'turnstate.started_by': turn.startedBy, 'turnstate.cost.usd': turn.spentUsd }),
            turn,
          )
        count('turns', turn)
        break
      }
      case 'retrying':
        run.addEvent('retrying', {
          ...reasonAttributes(signal.reason),
          'turnstate.by': signal.by,
          'turnstate.delay_ms': signal.delayMs,
        })
        count('retries', signal, { 'turnstate.by': signal.by })
        break
      case 'stalled':
        run.addEvent('stalled', { 'turnstate.activity': signal.activity, 'turnstate.silent_ms': signal.silentMs })
        break
      case 'warning':
        run.addEvent('warning', { 'turnstate.code': signal.code })
        break
      case 'run_ended': {
        const { outcome } = signal
        run.setAttributes({
          'gen_ai.conversation.id': outcome.sessionId,
          'turnstate.attempts': outcome.attempts,
          'turnstate.cost.usd': outcome.cost.usd,
          'turnstate.cost.complete': outcome.cost.complete,
        })
        finish(run, outcome)
        count('runs', outcome)
      }
    }
  })
  return target
}
