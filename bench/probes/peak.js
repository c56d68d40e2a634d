// The peak memory of one way to consume a body that is made on the fly.
import assert from 'node:assert/strict'
import { pbkdf2, pbkdf2Sync } from 'node:crypto'
import { statSync } from 'node:fs'
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout } from 'node:timers/promises'
import { encodeStream, FormParser, fields, receive } from 'formtap'
import { makeBody, SHAPES } from '../bodies/usual.js'
import { peakMiB } from '../probe.js'

const [way, shape, size, directory] = process.argv.slice(2)
const { text, pairs } = makeBody(SHAPES[shape], 64_000)
const isFile = /(file|disk)$/.test(way)
const oneValue = pairs.length === 1
const block = Buffer.from(oneValue ? text.slice(text.indexOf('=') + 1) : `${text}&`)
const blocks = Math.ceil(size / block.length)
const expected = blocks * (isFile ? block.length : oneValue ? pairs[0][1].length : pairs.length)

// Fresh buffers, as a socket gives them.
let sent = 0
const ending = isFile ? ['\r\n--edge-of-the-file--\r\n'] : []
const source = new Readable({ read: () => source.push(sent++ < blocks ? Buffer.from(block) : (ending.pop() ?? null)) })
if (isFile) source.push('--edge-of-the-file\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n')
else if (oneValue) source.push('file=')
const headers = isFile ? { 'content-type': 'multipart/form-data; boundary=edge-of-the-file' } : undefined

let count = 0
/** Counts bytes or fields. A slow reader rests for 10 ms after each `stint` of them. */
function take(amount, stint) {
  count += amount
  return count % stint < amount ? setTimeout(10) : undefined
}

const sink = (stint) => new Writable({ write: async (chunk, _encoding, done) => done(await take(chunk.length, stint)) })
const streamed = (stint) =>
  pipeline(
    source,
    new FormParser({ stream: true, multipart: true, headers, limits: { bodyBytes: Infinity } }).on(
      'stream',
      (_key, value) => pipeline(value, sink(stint)),
    ),
  )

async function toDisk(onProgress) {
  const options = { headers, store: { directory }, hash: 'sha256', limits: { bodyBytes: Infinity }, onProgress }
  const [{ savedAs, hash }] = (await receive(source, options)).files
  assert.match(hash, /^[\da-f]{64}$/)
  take(statSync(savedAs).size, NaN)
}

/** After each 8 MiB, keeps the thread that writes files busy for 20 ms. The study gives this process only one. */
function toSlowDisk() {
  const start = performance.now()
  pbkdf2Sync('', '', 100_000, 32, 'sha256')
  const iterations = Math.ceil((100_000 * 20) / (performance.now() - start))
  let pauses = 0
  return toDisk(({ bytes }) => {
    for (; pauses < bytes / 2 ** 23; pauses++) pbkdf2('', '', iterations, 32, 'sha256', () => {})
  })
}

const WAYS = {
  disk: () => toDisk(),
  'slow disk': toSlowDisk,
  drain: () => pipeline(source, sink(NaN)),
  'slow file': () => streamed(2 ** 23),
  async 'slow loop'() {
    for await (const _ of fields(source)) {
      const rest = take(1, 2 ** 19)
      if (rest) await rest
    }
  },
  proxy: () => pipeline(encodeStream(fields(source, { stream: true, only: (key) => key !== 'card' })), sink(NaN)),
  async URLSearchParams() {
    take(new URLSearchParams(Buffer.concat(await source.toArray()).toString()).get('file').length, NaN)
  },
}

await WAYS[way]()
assert.equal(count, way === 'drain' || way === 'proxy' ? 5 * oneValue + blocks * block.length : expected)
process.send(peakMiB())
