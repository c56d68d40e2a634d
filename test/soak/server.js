// Reads each request the way its headers ask, and reports to the parent process what came of it.
import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { finished } from 'node:stream/promises'
import { setTimeout } from 'node:timers/promises'
import { collect, FormParser, fields } from 'formtap'

// Node opens these at first use, which would look like a leak of handles.
process.stdout.write('')
process.stderr.write('')

const limits = { bodyBytes: 1_000_000 }

const READERS = {
  async collect(req, take) {
    for (const [key, value] of await collect(req, { limits })) await take(key, [value])
  },
  async fields(req, take) {
    for await (const { key, value, stream } of fields(req, { limits, stream: ['file'] }))
      await take(key, stream ?? [value])
  },
  FormParser(req, take) {
    const parser = new FormParser({ headers: req.headers, limits, stream: ['file'] })
    return finished(
      req
        .pipe(parser)
        .on('field', (key, value) => take(key, [value]))
        .on('stream', take),
    )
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
    process.send({ memory: heapUsed + arrayBuffers, handles: process.getActiveResourcesInfo().sort() })
  })
server.listen({ host: '127.0.0.1', port: 0, backlog: 1024 }, () => process.send({ port: server.address().port }))
