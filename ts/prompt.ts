// The SDK's user messages.
import { type Fields, isObject, list } from './tape.js'

export const userMessage = (text: string): Fields => ({
  type: 'user',
  session_id: '',
  parent_tool_use_id: null,
  message: { role: 'user', content: [{ type: 'text', text }] },
})

export function isForModel({ message, shouldQuery }: Fields): boolean {
  const content = isObject(message) ? message.content : undefined
  const texts = [content, ...list(content).map((block) => isObject(block) && block.text)]
  return shouldQuery !== false && !texts.some((text) => typeof text === 'string' && text.trimStart().startsWith('/'))
}

export const isUserMessage = (value: unknown): value is Fields =>
  isObject(value) && value.type === 'user' && isObject(value.message)
