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

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }
const MULTIPART = { 'content-type': 'multipart/form-data; boundary=B' }

const nested = (coding, body) => ({ server: ['nest'], headers: { ...FORM, 'content-encoding': coding }, body })
const streamed = (field) => ({ ...nested('br', brotli(field.repeat(102_000 / field.length))), server: ['streams'] })

/** As many different names with these levels as fit in the request. */
function uploaded(levels) {
  const part = (_, n) => `--B\r\nContent-Disposition: form-data; name="${n.toString(36)}${levels}"\r\n\r\n\r\n`
  for (let length = 100_000 / part(0, 1300).length; ; length -= 20) {
    const body = brotliCompressSync(`${Array.from({ length }, part).join('')}--B--\r\n`)
    if (body.length < 1000)
      return { server: ['held-multer'], headers: { ...MULTIPART, 'content-encoding': 'br' }, body }
  }
}

const BOMBS = {
  '`nest`: a 32 MiB value': () => nested('br', brotli('a='.padEnd(2 ** 25, 'x'))),
  '`nest`: 31,000 keys of 32 `[]`': () => nested('br', brotli(`a${'[]'.repeat(32)}&`.repeat(31_000))),
  '`nest`: gzip within gzip': () => nested('gzip, gzip', gzipSync(gzipSync(Buffer.alloc(2 ** 27, '&')))),
  '`nest`: keys of 32 `[]`, within the ratio': () => nested('br', paidFor(`a${'[]'.repeat(32)}&`)),
  '`nest`: keys of 16 `[][b]`, within the ratio': () => nested('br', paidFor(`a${'[][b]'.repeat(16)}&`)),
  '`nest`: broken text, within the ratio': () => nested('br', paidFor('%C3%A9&%EF%BF%BD&')),
  '`fields`: empty streamed values': () => streamed('photo&'),
  '`fields`: streamed values of one byte': () => streamed('photo=x&'),
  'multer: names of 8 levels': () => uploaded('[b]'.repeat(8)),
  'multer: arrays with gaps': () => uploaded('[1000]'.repeat(8)),
}

/** What a new server makes of the first such request, and then of fifty. */
async function measure({ server: kind, headers, body }) {
  const server = await startServer(...kind)
  const post = async (init) => (await fetch(`http://127.0.0.1:${server.port}`, { method: 'POST', ...init })).text()
  const send = () => post({ headers, body })
  await post({ headers: FORM, body: 'a=1' })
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
    const bomb = make()
    assert(bomb.body.length < 1000)
    const runs = []
    while (runs.length < 5) runs.push(await measure(bomb))
    const times = runs.map(({ ms }) => ms)
    const figures = [median(times), Math.max(...times), Math.max(...runs.map(({ peak }) => peak))]
    rows.push([name, bomb.body.length, runs[0].outcome, ...figures.map(whole)])
  }
  const head = ['reader and body', 'bytes', 'outcome', 'ms for the first', 'at worst', 'peak MiB, 50 at once']
  return table(head, rows)
}
