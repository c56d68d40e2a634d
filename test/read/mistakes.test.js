// A caller's likely mistake works, or fails at once and says what to do.
import { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { collect, decode, FormParser, fields, get, MultipartTokenizer, receive, rows, Tokenizer } from 'formtap'
import * as web from 'formtap/web'
import { describe, expect, test } from 'vitest'
import { file, form, framed, MULTIPART, text } from '../support/multipart.js'
import { NODE_READERS, outcomeOf, READERS } from '../support/reader-table.js'
import { deferred } from '../support/servers.js'
import { cutInto, FORM, readAll, settle } from '../support/tools.js'

const ALL_READERS = Object.entries({ ...READERS, ...NODE_READERS })
const BROKEN = new Error('Broken')

describe('a multipart body without its headers', () => {
  const BODIES = [
    form(text('a', '1'), file('f', 'f.txt', 'x')),
    framed('----=_Part_0', [text('a', '1')]),
    `\uFEFF\r\n${form(text('a', '1'))}`,
    `This is a multi-part message in MIME format.\r\n${form(text('a', '1'))}`,
    form(),
    form(`Content-Type: text/plain\r\n${text('a', '1')}`),
  ]
  const refusal = { code: 'ERR_FORM_UNSUPPORTED_TYPE', option: 'headers' }

  test.each(ALL_READERS)('is refused by %s', async (_name, read) => {
    for (const body of BODIES) {
      for (const chunks of [[body], [Buffer.from(body)], cutInto(Buffer.from(body), [1])]) {
        expect(await outcomeOf(read, Readable.from(chunks))).toMatchObject({ seen: [], error: refusal })
      }
    }
  })

  test('is refused as a whole text, and as the body of a Request', async () => {
    for (const body of BODIES) {
      expect(() => decode(Buffer.from(body))).toThrow('came without its headers')
      expect(() => get(body, 'a')).toThrow('came without its headers')
    }
    await expect(web.receive(new Response(BODIES[0]).body)).rejects.toMatchObject(refusal)
  })

  test.each(['--verbose=1', '--sep=---\r\n', '-----\r\n', '--a%0D%0AContent-Type:=1', '--a&\r\nContent-Type:=1'])(
    'is not seen in %j',
    async (body) => {
      const expected = [...new URLSearchParams(body)]
      expect([[...decode(body)], [...(await collect([body]))]]).toEqual([expected, expected])
    },
  )
})

describe.each(ALL_READERS)('%s', (_name, read) => {
  const run = (options) => outcomeOf(read, Readable.from(['r[0]=a&', 'r[1]=b']), options)

  test('refuses an async only', async () => {
    for (const only of [async () => false, () => Promise.reject(BROKEN)]) {
      expect(await run({ only })).toMatchObject({
        seen: [],
        error: { name: 'TypeError', message: expect.stringContaining('"only"') },
      })
    }
  })

  test('waits for an async onBytes, and fails with it', async () => {
    const log = []
    async function onBytes(bytes) {
      log.push(`start ${bytes.length}`)
      await settle()
      log.push(`end ${bytes.length}`)
    }
    expect((await run({ onBytes })).seen).toHaveLength(2)
    expect(log).toEqual(['start 7', 'end 7', 'start 6', 'end 6'])
    const failLast = async (bytes) => settle().then(() => bytes.length === 6 && Promise.reject(BROKEN))
    expect((await run({ onBytes: failLast })).error).toBe(BROKEN)
  })

  test.each(['application/json', FORM['content-type'], MULTIPART.headers['content-type']])(
    'takes a Content-Length of 0 for an empty form, but no bytes after it, with %s',
    async (type) => {
      const headers = { 'content-type': type, 'content-length': '0' }
      expect(await outcomeOf(read, Readable.from([]), { headers })).toEqual({ seen: [] })
      const { seen, error } = await outcomeOf(read, Readable.from(['{"r[0]":1}']), { headers })
      expect([seen, error.code]).toEqual([[], 'ERR_FORM_UNSUPPORTED_TYPE'])
    },
  )
})

test('what cannot wait refuses a callback that returns a promise', async () => {
  const reject = () => Promise.reject(BROKEN)
  for (const option of ['only', 'stream', 'onBytes']) {
    const options = { [option]: reject }
    expect(() => new Tokenizer({}, options).end('a=1')).toThrow(`"${option}" returned a promise`)
    expect(() => new MultipartTokenizer({}, { boundary: 'edge', ...options }).end(form(text('a', '1')))).toThrow(
      TypeError,
    )
  }
  expect(() => decode('a=1', { onBytes: reject })).toThrow(TypeError)
  await expect(collect([['a', '1']], { only: reject })).rejects.toThrow(TypeError)
})

test.each(['on', 'once', 'addListener', 'prependListener'])("busboy's 'file' event is refused by %s", (method) => {
  expect(() => new FormParser(MULTIPART)[method]('file', () => {})).toThrow("'stream' event")
})

describe('a file that is read too late', () => {
  const body = [form(file('f', 'f.txt', 'x'.repeat(300_000)), text('a', '1'))]
  const skipped = { code: 'ERR_FORM_VALUE_SKIPPED', status: 500 }

  test.each([
    ['fields', () => fields(body, MULTIPART)],
    ['fields from formtap/web', () => web.fields(body, MULTIPART)],
    ['FormParser', () => Readable.from(body).pipe(new FormParser(MULTIPART))],
    ['FormParserStream', () => new Blob(body).stream().pipeThrough(new web.FormParserStream(MULTIPART))],
  ])('after a loop over %s was left is not blamed on the client', async (_name, read) => {
    let stream
    for await ({ stream } of read()) break
    await expect(readAll(stream)).rejects.toMatchObject(skipped)
  })

  test('nor is one after its parser was destroyed', async () => {
    const arrived = deferred()
    const parser = new FormParser(MULTIPART).on('stream', (_key, stream) => arrived.resolve(stream))
    Readable.from(body).pipe(parser)
    const stream = await arrived
    await expect(finished(parser.destroy())).rejects.toThrow()
    await expect(readAll(stream)).rejects.toMatchObject(skipped)
  })
})

test('pairs that only leaves out count against the limits', async () => {
  const pairs = new URLSearchParams('a=1&b=2345&c=3')
  const read = (limits) => collect(pairs, { only: ['c'], limits })
  await expect(read({ fields: 2 })).rejects.toMatchObject({ code: 'ERR_FORM_TOO_MANY_FIELDS' })
  await expect(read({ bodyBytes: 8 })).rejects.toMatchObject({ code: 'ERR_FORM_BODY_TOO_LARGE' })
  expect(String(await read({ fields: 3, bodyBytes: 9, valueBytes: 1 }))).toBe('c=3')
})

test('a FormError has what frameworks look for', async () => {
  const errors = [rows(['r[0]=1&r[1]=1&r[0]=1'], 'r'), fields(['a'], { limits: { fields: 0 } })].map((loop) =>
    Readable.from(loop)
      .toArray()
      .catch((error) => error),
  )
  const used = new Response('a=1', { headers: FORM })
  await used.text()
  expect(await Promise.all([...errors, receive(used).catch((error) => error)])).toMatchObject([
    { status: 400, statusCode: 400, expose: true },
    { status: 413, statusCode: 413, expose: true },
    { status: 500, statusCode: 500, expose: false },
  ])
})
