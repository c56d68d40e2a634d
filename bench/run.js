// npm run bench                  races every row, on the Node that runs it
// npm run bench -- events stalls only these rows and studies
// npm run bench:report           measures what docs/performance.md shows, and writes its tables and the chart
import { readFileSync, writeFileSync } from 'node:fs'
import { arch, cpus, totalmem, type } from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { chart } from './chart.js'
import { probe } from './probe.js'
import { detail, summary } from './race-tables.js'
import { ROWS } from './rows.js'
import { awkward } from './studies/awkward.js'
import { bombs } from './studies/bombs.js'
import { command, upload } from './studies/files.js'
import { floors } from './studies/floors.js'
import { held, imports, memory } from './studies/memory.js'
import { servers, stalls } from './studies/servers.js'

const STUDIES = { servers, memory, imports, stalls, bombs, awkward, held, upload, command, floors }
const REPORTED = [...ROWS.filter(({ title }) => title).map(({ id }) => id), 'servers', 'memory', 'imports']

const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url))

const { values, positionals } = parseArgs({ options: { report: { type: 'boolean' } }, allowPositionals: true })
const known = [...ROWS.map(({ id }) => id), ...Object.keys(STUDIES)]
const chosen = values.report ? REPORTED : positionals.length > 0 ? positionals : ROWS.map(({ id }) => id)
if (!chosen.every((id) => known.includes(id))) throw new Error(`Choose from: ${known.join(', ')}`)

/** Markdown for each marked place in docs/performance.md. */
const sections = {}
function publish(name, markdown) {
  sections[name] = markdown
  console.log(`${markdown}\n`)
}

const runs = []
if (ROWS.some(({ id }) => chosen.includes(id))) {
  const older = values.report ? [path('test/runtimes/node_modules/node24/bin/node')] : []
  for (const execPath of [process.execPath, ...older]) {
    runs.push(await probe('race', chosen, { execPath, execArgv: [] }))
    console.log(`## Node ${runs.at(-1).version}\n\n${runs.at(-1).results.map(detail).join('\n\n')}\n`)
  }
  publish('summary', summary(runs))
}
for (const [name, study] of Object.entries(STUDIES)) if (chosen.includes(name)) publish(name, await study())

if (values.report) {
  const processor = `${cpus().length} ${arch()} cores (${cpus()[0].model})`
  const versions = runs.map(({ version }) => version).join(' and ')
  publish('setup', `Node ${versions} on ${type()}, ${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB.`)
  const page = readFileSync(path('docs/performance.md'), 'utf8')
  const fill = (_old, name) => `<!-- ${name} -->\n${sections[name]}\n<!-- end -->`
  writeFileSync(path('docs/performance.md'), page.replace(/<!-- (\w+) -->.*?<!-- end -->/gs, fill))
  writeFileSync(path('docs/speed.svg'), chart(runs[0].results, `Node ${runs[0].version}, ${processor}.`))
}
