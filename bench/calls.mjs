// Importing, the first call of each export, and classify.
import { createRequire } from 'node:module'
import path from 'node:path'
import { goodTurn, RECORDINGS, result, toJsonLines } from '../__test__/support/streams.mjs'
import { run } from '../scripts/tools.mjs'
import { figure, median, race, table, times } from './measure.mjs'

const { classify } = createRequire(import.meta.url)('..')

const failed = (fields) => result({ is_error: true, ...fields })
const TYPED = failed({
  api_error_status: 529,
  api_error_type: 'overloaded_error',
  result: 'API Error: 529 Overloaded.',
})
const ofLength = (length) => failed({ result: 'Nobody knows this text. '.repeat(length / 24) })

/** The median milliseconds of each expression, each time in a new process. They take turns. */
function cold(expressions, before) {
  const time = (expression) => {
    const script = `${before}; const at = performance.now(); await (${expression}); console.log(String(performance.now() - at))`
    return Number(run(process.execPath, ['--input-type=module', '-e', script], { capture: true }))
  }
  const rounds = Array.from({ length: 21 }, () => expressions.map(time))
  return expressions.map((_, i) => median(rounds.map((round) => round[i])))
}

export async function calls() {
  // A program has loaded a module of its own by then, and so has paid for starting Node's loader.
  const ownModule = "import './bench/measure.mjs'"
  const [ours, sdk] = cold(["import('turnstate')", "import('@anthropic-ai/claude-agent-sdk')"], ownModule)
  table('Importing', ['turnstate (ms)', 'The SDK (ms)', 'Ratio'], [[figure(ours), figure(sdk), times(ours / sdk)]])

  const before = `import * as t from 'turnstate'; async function* of(items) { yield* items }
    const messages = ${JSON.stringify(goodTurn())}, query = () => of(messages)`
  const firstCalls = {
    watch: 't.watch(query()).outcome()',
    withSignals: 't.withSignals()',
    start: "t.start(query, { prompt: 'Hi' }).outcome()",
    openSession: "t.openSession(query).send('Hi')",
    watchJsonLines: `t.watchJsonLines(of([${JSON.stringify(toJsonLines(goodTurn()))}])).outcome()`,
    readLog: `t.readLog(${JSON.stringify(path.join(RECORDINGS, 'cli/success.stdout'))})`,
    classify: `t.classify(${JSON.stringify(TYPED)})`,
    nextAttempt:
      "t.nextAttempt({ reason: { category: 'server', remedy: 'retry' }, resumable: false, toolsRan: false }, 1)",
    Reducer: 'new t.Reducer().push(messages[0])',
  }
  table('The first call in a process (ms)', Object.keys(firstCalls), [
    cold(Object.values(firstCalls), before).map(figure),
  ])

  const [tenth, whole] = [ofLength(1e5), ofLength(1e6)]
  const { typed } = await race({ typed: () => classify(TYPED) }, { repeats: 2000 })
  const ms = await race({ tenth: () => classify(tenth), whole: () => classify(whole) })
  const row = [figure(typed * 1000), figure(ms.tenth), figure(ms.whole), times(ms.whole / ms.tenth)]
  table('classify', ['Typed fields (µs)', '100 kB that no rule knows (ms)', '1 MB (ms)', 'Ratio'], [row])
}
