import { query } from '@anthropic-ai/claude-agent-sdk'
import { start } from 'turnstate'
import { reply, stage, text } from './rig.mjs'

const api = await stage(({ res }) => reply(res, [text('Done.')]))
const outcome = await start(query, { prompt: 'Hi', options: api.options }).outcome()
api.close()
console.log(outcome.status, outcome.text ?? outcome.reason)
