// What formtap/multer gives to an engine and keeps in memory, however the body is cut.
import { Readable } from 'node:stream'
import multer from 'formtap/multer'
import { describe, expect, test } from 'vitest'
import { file, form, TYPE, text } from '../support/multer.js'
import { turn } from '../support/tools.js'

const KiB = 1024
const MiB = 1024 * KiB

/** A socket would join small chunks, so the request is a plain stream. */
function upload(options, chunks) {
  const req = Object.assign(Readable.from(chunks), {
    headers: { 'content-type': TYPE, 'transfer-encoding': 'chunked' },
  })
  return new Promise((resolve) => multer(options).any()(req, {}, (error) => resolve({ error, files: req.files })))
}

async function* slowly(body, size) {
  for (let at = 0; at < body.length; at += size) yield await turn().then(() => body.subarray(at, at + size))
}

async function chunksGiven(chunks) {
  const given = []
  const _handleFile = (_req, { stream }, done) => stream.on('data', (chunk) => given.push(chunk)).on('end', done)
  expect((await upload({ storage: { _handleFile } }, chunks)).error).toBeUndefined()
  return given
}

test('one-byte chunks are gathered, since an engine that keeps them pays for each', async () => {
  const data = Buffer.alloc(20 * KiB, 'abc')
  const given = await chunksGiven(slowly(form(file('f', 'a', data)), 1))
  expect(given.length).toBeLessThanOrEqual(3)
  expect(Buffer.concat(given).equals(data)).toBe(true)
})

// multer-s3 detects a type from the first chunk, with a library that reads up to 4,100 bytes.
test.each([100, 4100, 100_000])('the first chunk of %i bytes is enough to detect a type', async (size) => {
  const [first] = await chunksGiven(slowly(form(text('a'), file('f', 'a', Buffer.alloc(size))), 125))
  expect(first.length).toBeGreaterThanOrEqual(Math.min(size, 4100))
})

describe('memoryStorage', () => {
  const block = Buffer.alloc(MiB)
  function* filesOf(...sizes) {
    for (const size of sizes) {
      yield file('f', 'a', '').subarray(0, -2)
      for (let left = size; left > 0; left -= MiB) yield block.subarray(0, left)
      yield Buffer.from('\r\n')
    }
    yield form()
  }
  const discarding = { _handleFile: (_req, { stream }, done) => stream.on('end', done).resume() }

  test.each([
    ['takes 256 MiB', {}, [255 * MiB, MiB], undefined],
    ['refuses more in one file', {}, [256 * MiB + 1], 'LIMIT_FILE_SIZE'],
    ['refuses more in several', { storage: multer.memoryStorage() }, [256 * MiB - 10, 4, 4, 4], 'LIMIT_FILE_SIZE'],
    ['takes more with a fileSize', { limits: { fileSize: Infinity } }, [256 * MiB, 1], undefined],
    ['sets no limit for other engines', { storage: discarding }, [257 * MiB], undefined],
  ])('%s', async (_name, options, sizes, code) => {
    const { error } = await upload(options, filesOf(...sizes))
    expect(error?.code ?? error).toBe(code)
  })
})
