// Compares the peak memory of `receive` with formtap/s3 to that of lib-storage alone. Each runs in a process of its
// own, takes the same bytes over HTTP, and sends them to an S3 that only counts them. It needs a build, and `npm ci`
// in this folder. Usage: node test/toolchains/s3-memory.js [MiB]
import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { pathToFileURL } from 'node:url'
import { Upload } from '@aws-sdk/lib-storage'
import { clientFor, listen, nameOf } from './s3-server.js'

const MiB = 2 ** 20
const TARGET_MiB = 64
const HEAD = '--formtap-test\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n'
const TAIL = '\r\n--formtap-test--\r\n'

/** Takes one upload, and reports its peak RSS in MiB. */
async function contend(name, endpoint, folder) {
  const client = clientFor(endpoint)
  let take = (Body) => new Upload({ client, params: { Bucket: 'bucket', Key: 'key', Body } }).done()
  if (name === 'formtap') {
    const { receive } = await import(pathToFileURL(join(folder, 'dist/index.js')))
    const { s3 } = await import(pathToFileURL(join(folder, 'dist/adapters/s3/index.js')))
    take = (req) => receive(req, { store: s3({ client, bucket: 'bucket' }), limits: { bodyBytes: Infinity } })
  }
  const { url } = await listen(async (req) => {
    await take(req)
    process.send(process.resourceUsage().maxRSS / 1024, () => process.exit())
  })
  process.send(url)
}

async function measure(name, mebibytes, folder) {
  let stored = 0
  const sink = await listen(async (req, res) => {
    for await (const chunk of req) if (['Put', 'UploadPart'].includes(nameOf(req))) stored += chunk.length
    res.setHeader('etag', '"tag"').end('<Result><UploadId>id</UploadId><ETag>"tag"</ETag></Result>')
  })
  const child = fork(new URL(import.meta.url), [name, sink.url, folder])
  const [url] = await once(child, 'message')
  const block = randomBytes(MiB)
  const blocks = Array(mebibytes).fill(block)
  const headers = { 'content-type': 'multipart/form-data; boundary=formtap-test' }
  const sending = request(url, { method: 'POST', headers }).on('error', () => {})
  const [[peak]] = await Promise.all([
    once(child, 'message'),
    pipeline(name === 'formtap' ? [HEAD, ...blocks, TAIL] : blocks, sending),
  ])
  sink.close()
  assert.equal(stored, mebibytes * MiB)
  console.log(`${name}: ${peak.toFixed(0)} MiB`)
  return peak
}

if (process.send) await contend(...process.argv.slice(2))
else {
  // The build has to lie where it finds this folder's SDK.
  const folder = fs.mkdtempSync(join(tmpdir(), 'formtap-'))
  process.on('exit', () => fs.rmSync(folder, { recursive: true }))
  for (const name of ['dist', 'package.json'])
    fs.cpSync(new URL(`../../${name}`, import.meta.url), join(folder, name), { recursive: true })
  fs.symlinkSync(fs.realpathSync(new URL('node_modules', import.meta.url)), join(folder, 'node_modules'))
  const mebibytes = Number(process.argv[2] ?? 2048)
  console.log(`Peak RSS for ${mebibytes} MiB, on Node ${process.version}`)
  const alone = await measure('lib-storage', mebibytes, folder)
  const extra = (await measure('formtap', mebibytes, folder)) - alone
  console.log(`difference: ${extra.toFixed(0)} MiB; the target is at most ${TARGET_MiB}`)
}
