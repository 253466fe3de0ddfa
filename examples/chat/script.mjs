// What the chat's scripted API answers.
import { bash, fail, reply, stage, text } from '../../__test__/support/rig.mjs'

const HELP =
  'I am scripted. Say "tool" for a permission ask, "fail" for an error, or "long" for something to stop. <b>Markup</b> stays text.'

export const scriptedApi = () =>
  stage(({ res, latest }) => {
    // The latest part also holds the CLI's reminders and any prompts that failed, so the last keyword counts.
    const keyword = latest.match(/(?<="(?:text|content)":"[^"<]{0,200})\b(?:tool|fail|long)\b|tool_result/g)?.at(-1)
    const say = (words) => reply(res, [text(words)], { pauseMs: 40 })
    if (keyword === 'tool') return reply(res, [text('I need to make a file.'), bash('touch notes.txt')])
    if (keyword === 'tool_result')
      return say(latest.includes('said no') ? 'Then I will leave it.' : 'The file is there.')
    if (keyword === 'fail') return fail(res, 529, 'Overloaded')
    return say(keyword === 'long' ? 'This goes on and on. '.repeat(200) : HELP)
  })
