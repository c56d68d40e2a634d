// Saves an upload to disk without holding it. Run it, and open the address that it prints.
import { randomUUID } from 'node:crypto'
import { createWriteStream, readFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { decodeBase64, FormError, fields } from 'formtap'

const page = readFileSync(new URL('upload.html', import.meta.url))

const server = createServer(async (req, res) => {
  if (req.method !== 'POST') return res.setHeader('content-type', 'text/html; charset=utf-8').end(page)
  res.setHeader('content-type', 'text/plain; charset=utf-8')
  // The name is ours. One from the sender could point anywhere.
  const path = join(tmpdir(), `upload-${randomUUID()}`)
  const received = {}
  try {
    for await (const { key, value, stream } of fields(req, { only: ['title', 'photo'], stream: ['photo'] })) {
      if (stream) await pipeline(decodeBase64(stream), createWriteStream(path))
      received[key] = stream ? path : value
    }
    res.end(JSON.stringify(received))
  } catch (error) {
    await rm(path, { force: true })
    res.statusCode = error.status ?? 500
    res.end(error instanceof FormError ? error.message : 'The upload could not be saved')
  }
})

server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
