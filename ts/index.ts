// The public types and their comments are in `index.d.ts`.
export { classify, nextAttempt, readLog } from './functions.js'
export { Reducer } from './reducer.js'
export { RunError } from './run-error.js'
export { openSession } from './session.js'
export { start } from './start.js'
export { watch, watchJsonLines } from './watch.js'
export { withSignals } from './with-signals.js'
