import { SpanStatusCode } from '@opentelemetry/api'
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { start, watch } from 'turnstate'
import { instrument } from 'turnstate/otel'
import { expect, test } from 'vitest'
import { stage } from './support/live.mjs'
import { fail, reply, text } from './support/rig.mjs'
import { recording, replay } from './support/streams.mjs'

async function exported(run) {
  const [spans, metrics] = [new InMemorySpanExporter(), new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE)]
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] })
  const meterProvider = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: metrics })] })
  await instrument(run, { tracerProvider, meterProvider }).outcome()
  await Promise.all([tracerProvider.forceFlush(), meterProvider.shutdown()])
  const counters = metrics
    .getMetrics()[0]
    .scopeMetrics[0].metrics.map(({ descriptor, dataPoints }) => [descriptor.name, dataPoints])
  return { spans: spans.getFinishedSpans(), counters: Object.fromEntries(counters) }
}

test('a retried run has a span of its own and one for each turn, without any text', async () => {
  const api = await stage(({ n, res }) =>
    n === 1 ? fail(res, 500, 'SECRET sk-ant-api03-abcdefgh') : reply(res, [text('SECRET answer')]),
  )
  const { spans, counters } = await exported(
    start(api.query, { prompt: 'SECRET prompt', options: api.options }, { retry: { baseDelayMs: 1 } }),
  )
  const { OK, ERROR } = SpanStatusCode
  expect(spans.map(({ name, status }) => [name, status.code])).toEqual([
    ['turn', ERROR],
    ['turn', OK],
    ['invoke_agent', OK],
  ])
  expect(spans[0].parentSpanContext.spanId).toBe(spans[2].spanContext().spanId)
  expect(spans[2].attributes).toMatchObject({
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 20,
    'turnstate.attempts': 2,
  })
  expect(counters['turnstate.retries']).toMatchObject([{ value: 1, attributes: { 'turnstate.category': 'server' } }])
  expect(
    JSON.stringify([counters, spans.map(({ attributes, events, status }) => [attributes, events, status])]),
  ).not.toMatch(/SECRET|sk-ant/)
})

test('a success result with is_error is an error span, and a stop is not', async () => {
  const replayed = (name) => exported(watch(replay(recording(`0.3.358/${name}.jsonl`).messages)))
  const { spans, counters } = await replayed('api-529')
  expect(spans).toMatchObject(
    Array(2).fill({ status: { code: SpanStatusCode.ERROR }, attributes: { 'error.type': 'overloaded' } }),
  )
  expect(counters['turnstate.runs']).toMatchObject([
    { value: 1, attributes: { 'turnstate.status': 'failed', 'turnstate.code': 'overloaded' } },
  ])
  expect((await replayed('interrupt-tool')).spans.at(-1).status.code).toBe(SpanStatusCode.UNSET)
})
