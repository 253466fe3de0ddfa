const { watch, withSignals } = require('turnstate')

async function main() {
  const [{ query }, { reply, stage, text }] = await Promise.all([
    import('@anthropic-ai/claude-agent-sdk'),
    import('./rig.mjs'),
  ])
  const api = await stage(({ res }) => reply(res, [text('Done.')]))
  const outcome = await watch(query({ prompt: 'Hi', options: withSignals(api.options) })).outcome()
  api.close()
  console.log(outcome.status, outcome.text ?? outcome.reason)
}
void main()
