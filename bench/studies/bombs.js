// What a request of under 1 KB can cost at the defaults, alone and fifty at once.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { table, whole } from '../markdown.js'
import { median } from '../statistics.js'
import { startServer } from './servers.js'

const brotli = (text) =>
  brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 5 } })

/** As much of the text as the ratio lets through, paid for with random bytes. */
const paidFor = (text) => brotli(`p=${randomBytes(780).toString('hex')}&${text.repeat(104_000 / text.length)}`)

const BOMBS = {
  'a 32 MiB value': () => ['br', brotli('a='.padEnd(2 ** 25, 'x'))],
  '31,000 keys of 32 `[]`': () => ['br', brotli(`a${'[]'.repeat(32)}&`.repeat(31_000))],
  'gzip within gzip': () => ['gzip, gzip', gzipSync(gzipSync(Buffer.alloc(2 ** 27, '&')))],
  'keys of 32 `[]`, within the ratio': () => ['br', paidFor(`a${'[]'.repeat(32)}&`)],
  'keys of 16 `[][b]`, within the ratio': () => ['br', paidFor(`a${'[][b]'.repeat(16)}&`)],
  'broken text, within the ratio': () => ['br', paidFor('%C3%A9&%EF%BF%BD&')],
}

/** What a new server makes of the first such request, and then of fifty. */
async function measure(coding, body) {
  const server = await startServer('nest')
  const headers = { 'content-type': 'application/x-www-form-urlencoded' }
  const post = async (init) => (await fetch(`http://127.0.0.1:${server.port}`, { method: 'POST', ...init })).text()
  const send = () => post({ headers: { ...headers, 'content-encoding': coding }, body })
  await post({ headers, body: 'a=1' })
  const start = performance.now()
  const outcome = await send()
  const ms = performance.now() - start
  await Promise.all(Array.from({ length: 50 }, send))
  const { peak } = await server.report()
  server.stop()
  return { outcome, ms, peak }
}

export async function bombs() {
  const rows = []
  for (const [name, make] of Object.entries(BOMBS)) {
    const [coding, body] = make()
    assert(body.length < 1000)
    const runs = []
    while (runs.length < 5) runs.push(await measure(coding, body))
    const times = runs.map(({ ms }) => ms)
    const figures = [median(times), Math.max(...times), Math.max(...runs.map(({ peak }) => peak))]
    rows.push([name, body.length, runs[0].outcome, ...figures.map(whole)])
  }
  const head = ['`collect` and `nest` of', 'bytes', 'outcome', 'ms for the first', 'at worst', 'peak MiB, 50 at once']
  return table(head, rows)
}
