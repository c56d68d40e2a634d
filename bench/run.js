// npm run bench                  races every row
// npm run bench -- events stalls only these rows and studies
// npm run bench:report           runs everything, and writes docs/performance.md and its chart
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { arch, cpus, totalmem, type } from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { chart } from './chart.js'
import { probe } from './probe.js'
import { race } from './race.js'
import { detail, speeds, summary } from './race-tables.js'
import { NEWEST_NODE_ROW, ROWS } from './rows.js'
import { awkward } from './studies/awkward.js'
import { command, upload } from './studies/files.js'
import { held, imports, memory } from './studies/memory.js'
import { servers, stalls } from './studies/servers.js'

const STUDIES = { servers, stalls, memory, held, upload, command, awkward, imports }
const PEERS = [
  'busboy',
  '@fastify/busboy',
  'fast-querystring',
  'qs',
  'picoquery',
  'iconv-lite',
  'body-parser',
  '@fastify/formbody',
  'express',
  'fastify',
]

const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url))

const { values, positionals } = parseArgs({
  options: { report: { type: 'boolean' } },
  allowPositionals: true,
})
const known = [...ROWS.map(({ id }) => id), NEWEST_NODE_ROW.id, ...Object.keys(STUDIES)]
const chosen = values.report ? known : positionals.length > 0 ? positionals : ROWS.map(({ id }) => id)
const newestNode = path('test/runtimes/node_modules/node/bin/node')
if (!chosen.every((id) => known.includes(id))) throw new Error(`Choose from: ${known.join(', ')}`)
if (chosen.includes(NEWEST_NODE_ROW.id) && !existsSync(newestNode))
  throw new Error('First run: npm ci --prefix test/runtimes')

/** Markdown for each marked place in docs/performance.md. */
const sections = {}
function publish(name, markdown) {
  sections[name] = markdown
  console.log(`${markdown}\n`)
}

const peerVersions = PEERS.map(
  (name) => `${name} ${JSON.parse(readFileSync(path(`node_modules/${name}/package.json`))).version}`,
)
const processor = `${cpus().length} ${arch()} cores (${cpus()[0].model})`
publish(
  'setup',
  `Node ${process.version} on ${type()}, ${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB. Peers: ${peerVersions.join(', ')}.`,
)

const rows = ROWS.filter(({ id }) => chosen.includes(id))
const results = rows.length > 0 ? await race(rows) : []
if (chosen.includes(NEWEST_NODE_ROW.id)) {
  const {
    version,
    results: [result],
  } = await probe('race', [JSON.stringify(NEWEST_NODE_ROW)], { execPath: newestNode })
  results.push({ ...result, ours: `${result.ours}, Node ${version}` })
}
const events = results.find(({ id }) => id === 'events-all')
if (results.length > 0) publish('detail', results.map(detail).join('\n\n'))
if (events) publish('speeds', speeds(events, '8 MB'))
if (results.length > 0) publish('summary', summary(results))
for (const [name, study] of Object.entries(STUDIES)) if (chosen.includes(name)) publish(name, await study())

if (values.report) {
  const page = readFileSync(path('docs/performance.md'), 'utf8')
  const filled = page.replace(
    /<!-- (\w+) -->.*?<!-- end -->/gs,
    (_old, name) => `<!-- ${name} -->\n${sections[name]}\n<!-- end -->`,
  )
  writeFileSync(path('docs/performance.md'), filled)
  writeFileSync(
    path('docs/speed.svg'),
    chart(events, '8 MB', `8 MB bodies in 64 KiB chunks. Node ${process.version}, ${processor}.`),
  )
}
