// A fetch Request on Bun and Deno, each against its own `formData()`. They come from test/runtimes.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { table } from '../markdown.js'
import { raceIn } from '../probe.js'
import { detail, meanOf, worstOf } from '../race-tables.js'
import { ROWS } from '../rows.js'

const RUNTIMES = { Bun: ['bun', '--no-install'], Deno: ['deno', 'run', '--cached-only', '--allow-read', '--allow-env'] }

export function runtimes() {
  const rows = ROWS.filter(({ id }) => id === 'request' || id === 'request-receive')
  const lines = []
  for (const [name, [program, ...flags]] of Object.entries(RUNTIMES)) {
    const path = fileURLToPath(new URL(`../../test/runtimes/node_modules/.bin/${program}`, import.meta.url))
    const [version] = /\d+\.\d+\.\d+/.exec(execFileSync(path, ['--version']))
    const results = raceIn([path, ...flags], rows)
    console.log(`## ${name}\n\n${results.map(detail).join('\n\n')}\n`)
    lines.push([`${name} ${version}`, ...results.flatMap(({ cells }) => [meanOf(cells), worstOf(cells)])])
  }
  return table(['against `formData()`', '`collect`, mean', 'worst body', '`receive`, mean', 'worst body'], lines)
}
