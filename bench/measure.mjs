export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

/** Median milliseconds for one call of each contender. They take turns, so that noise hits all alike. */
export async function race(contenders, { rounds = 15, repeats = 1, warmUps = 3 } = {}) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]))
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) {
      const start = performance.now()
      for (let i = 0; i < repeats; i++) await run()
      if (round >= 0) times[name].push((performance.now() - start) / repeats)
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, list]) => [name, median(list)]))
}

export const figure = (number) => Number(number.toPrecision(3)).toLocaleString('en')
export const times = (ratio) => `${figure(ratio)}x`

export function table(title, headings, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`
  console.log(`\n### ${title}\n\n${[headings, headings.map(() => '---'), ...rows].map(line).join('\n')}`)
}

export async function drain(iterable) {
  let count = 0
  for await (const _ of iterable) count++
  return count
}
