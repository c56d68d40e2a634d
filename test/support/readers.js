import assert from 'node:assert/strict'
import { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import * as formtap from 'formtap'
import * as web from 'formtap/web'
import { MULTIPART } from './multipart.js'
import { describeError, describeStream, everyCut, gather, turn, webStream } from './tools.js'

async function throughListeners(chunks, options, slow) {
  const fields = []
  const parser = new formtap.FormParser(options)
  parser.on('field', (key, value) => (fields.push([key, value]) % 7 === 1 && slow ? turn() : undefined))
  parser.on('stream', async (key, stream, file) => fields.push([key, await describeStream(stream, file)]))
  try {
    await finished(Readable.from(chunks).pipe(parser))
    return { fields }
  } catch (error) {
    return { fields, error: describeError(error) }
  }
}

/** Each streaming reader, as a function from chunks and options to `{ fields, error }`. */
export const READERS = [
  (chunks, options) => throughListeners(chunks, options, false),
  (chunks, options) => throughListeners(chunks, options, true),
  (chunks, options) => gather(formtap.fields(Readable.from(chunks), options)),
  (chunks, options) => gather(web.fields(webStream(chunks), options)),
  (chunks, options) => gather(Readable.from(chunks).pipe(new formtap.FormParser(options))),
  (chunks, options) => gather(webStream(chunks).pipeThrough(new formtap.FormParserStream(options))),
  (chunks, options) => gather(webStream(chunks).pipeThrough(new formtap.FormParserStream(options)).values()),
]

/** Every reader gets a multipart body whole and a byte at a time, and they take turns at the cuts in two. */
export async function expectAtEveryCut(body, options, expected) {
  for (const [count, chunks] of [...everyCut(Buffer.from(body))].entries()) {
    for (const read of count < 2 ? READERS : [READERS[count % READERS.length]]) {
      assert.deepEqual(await read(chunks, { ...MULTIPART, ...options }), expected)
    }
  }
}
