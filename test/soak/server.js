// Reads each request the way its headers ask, and reports to the parent process what came of it.
import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { finished } from 'node:stream/promises'
import { setTimeout } from 'node:timers/promises'
import { collect, FormParser, fields, receive } from 'formtap'
import { leftovers } from '../support/leftovers.js'

// Node opens these at first use, which would look like a leak of handles.
process.stdout.write('')
process.stderr.write('')

const [directory] = process.argv.slice(2)
// The long values repeat one word, so they compress better than a real form does.
const limits = { bodyBytes: 1_000_000, fileBytes: 200_000, inflateRatio: Infinity }
const streaming = { limits, multipart: true, stream: ['file'] }

const READERS = {
  async collect(req, take) {
    for (const [key, value] of await collect(req, { limits })) await take(key, [value])
  },
  async fields(req, take) {
    for await (const { key, value, stream } of fields(req, streaming)) await take(key, stream ?? [value])
  },
  FormParser(req, take) {
    const parser = new FormParser({ headers: req.headers, ...streaming })
    return finished(
      req
        .pipe(parser)
        .on('field', (key, value) => take(key, [value]))
        .on('stream', take),
    )
  },
  async receive(req, take) {
    const upload = await receive(req, { limits, store: { directory } })
    try {
      for (const [key, value] of upload.toFormData()) {
        await take(key, [typeof value === 'string' ? value : await readFile(upload.file(key).savedAs)])
      }
    } finally {
      await upload.discard()
    }
  },
}

const server = createServer(async (req, res) => {
  const { 'x-id': id, 'x-reader': reader, 'x-kind': kind } = req.headers
  const hash = createHash('sha256')
  let count = 0
  async function take(key, pieces) {
    if (kind === 'throwing handler' && count === 5) throw Object.assign(new Error('Handler'), { code: 'HANDLER' })
    hash.update(`${key}=`)
    for await (const piece of pieces) {
      if (kind === 'slow reader' && (count % 50 === 0 || key === 'file')) await setTimeout(20)
      hash.update(piece)
    }
    count++
  }
  const outcome = await READERS[reader](req, take).then(
    () => hash.digest('hex'),
    (error) => error.code,
  )
  process.send({ id, outcome })
  res.end(outcome)
})

process
  .on('disconnect', () => process.exit())
  .on('message', async () => {
    server.closeIdleConnections()
    await setTimeout(500)
    globalThis.gc()
    await setTimeout(100)
    globalThis.gc()
    const { heapUsed, arrayBuffers } = process.memoryUsage()
    const handles = process.getActiveResourcesInfo().sort()
    process.send({ memory: heapUsed + arrayBuffers, handles, files: leftovers(directory) })
  })
server.listen({ host: '127.0.0.1', port: 0, backlog: 1024 }, () => process.send({ port: server.address().port }))
