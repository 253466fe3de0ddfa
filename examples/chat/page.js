const [state, log, asks, form, prompt, stop] = ['state', 'log', 'asks', 'form', 'prompt', 'stop'].map((id) =>
  document.getElementById(id),
)
const post = (path, body = '') => fetch(path, { method: 'POST', body })
// Everything goes in as text, never as markup.
const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more })

function askRow({ id, toolName, input }) {
  const row = element('div', '', { className: 'ask' })
  const buttons = ['Allow', 'Deny'].map((label) =>
    element('button', label, { onclick: () => post(`/${label.toLowerCase()}`, id) }),
  )
  row.append(element('code', `${toolName} ${JSON.stringify(input)}`), ...buttons)
  return row
}

let answer
const SHOW = {
  status(event) {
    state.textContent = state.className = event.state
    asks.replaceChildren(...event.asks.map(askRow))
    if (event.asks.length > 0) answer = undefined
  },
  prompt: ({ text }) => log.append(element('p', text, { className: 'prompt' })),
  text: ({ text }) => (answer ??= log.appendChild(element('p', ''))).append(text),
  ending({ status, reason }) {
    answer = undefined
    if (reason)
      log.append(
        element('p', `${status}: ${reason.category}\n${reason.hint}`, { className: status, title: reason.message }),
      )
  },
}

const events = new EventSource('/events')
events.addEventListener('error', () => SHOW.status({ state: 'disconnected', asks: [] }))
events.addEventListener('message', ({ data }) => {
  const event = JSON.parse(data)
  SHOW[event.kind](event)
  log.scrollTop = log.scrollHeight
})
stop.addEventListener('click', () => post('/stop'))
form.addEventListener('submit', (event) => {
  event.preventDefault()
  void post('/send', prompt.value)
  form.reset()
})
