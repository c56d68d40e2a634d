import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import { encodeBase64, encodeStream } from 'formtap'
import { table, whole } from '../markdown.js'
import { median } from '../statistics.js'
import { startServer } from './servers.js'

const MiB = 2 ** 20

function* randomMiB(count) {
  for (let made = 0; made < count; made++) yield randomBytes(MiB)
}

async function sha256(path) {
  const hash = createHash('sha256')
  for await (const chunk of createReadStream(path)) hash.update(chunk)
  return hash.digest('hex')
}

async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'formtap-'))
  return work((name) => join(folder, name)).finally(() => rmSync(folder, { recursive: true }))
}

async function send(path, base64, ...serverArgs) {
  const server = await startServer(...serverArgs)
  const file = createReadStream(path)
  const start = performance.now()
  const response = await fetch(`http://127.0.0.1:${server.port}`, {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: encodeStream({ file: base64 ? encodeBase64(file) : file }),
    duplex: 'half',
    // Otherwise Node's fetch keeps the whole body, in case it has to send it again.
    redirect: 'error',
    window: null,
  })
  assert(response.ok)
  const seconds = (performance.now() - start) / 1000
  const { peak } = await server.report()
  server.stop()
  return { peak, seconds }
}

export function upload() {
  return inFolder(async (path) => {
    await pipeline(randomMiB(2048), createWriteStream(path('sent')))
    const digest = await sha256(path('sent'))
    const rows = []
    for (const base64 of [false, true]) {
      const base = await send(path('sent'), base64, 'drain')
      const { peak, seconds } = await send(path('sent'), base64, 'upload', path('received'), base64)
      assert.equal(await sha256(path('received')), digest)
      const over = peak - base.peak
      rows.push([base64 ? 'base64' : 'escaped bytes', seconds.toFixed(1), whole(peak), whole(base.peak), whole(over)])
    }
    return table(['2 GiB file, as', 'seconds', 'server peak RSS, MiB', 'a server that only drains', 'difference'], rows)
  })
}

export function command() {
  return inFolder(async (path) => {
    await pipeline(encodeStream({ file: encodeBase64(randomMiB(512)) }), createWriteStream(path('body')))
    const script = (relative) => fileURLToPath(new URL(relative, import.meta.url))
    const programs = [[script('../../dist/cli/main.js'), 'get', 'file'], [script('../probes/get.js')]]
    const samples = [[], []]
    for (let round = 0; round < 5; round++) {
      for (const [at, args] of programs.entries()) {
        const start = performance.now()
        execFileSync(process.execPath, [...args, path('body')], { stdio: 'ignore' })
        samples[at].push(statSync(path('body')).size / (performance.now() - start) / 1000)
      }
    }
    const [ours, library] = samples.map(median)
    const row = [whole(ours), whole(library), `${whole((100 * ours) / library)}%`]
    return table(['`formtap get`, MB/s', 'the same with the library', 'share'], [row])
  })
}
