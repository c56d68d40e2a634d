import { createHash, createHmac, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import { finished } from 'node:stream/promises'
import zlib from 'node:zlib'
import { createAdaptorServer } from '@hono/node-server'
import { collect, decodeBase64, encodeBase64, encodeStream, FormParser, fields } from 'formtap'
import { urlencoded } from 'formtap/express'
import { Hono } from 'hono'
import Koa from 'koa'
import { describe, expect, test } from 'vitest'
import { PROTOCOLS } from './support/connections.js'
import { deferred, listen, post, serve, startPost } from './support/servers.js'
import { FORM, readAll, settle } from './support/tools.js'

const typed = (parameters) => ({
  headers: { 'content-type': `Application/X-WWW-Form-URLEncoded${parameters}` },
})
const encoded = (coding) => ({ headers: { 'content-encoding': coding } })
const refusal = (status, code) => ({ status, body: { code: `ERR_FORM_${code}` } })

const READERS = {
  async collect(req, options, seen) {
    seen.push(...(await collect(req, options)))
  },
  async fields(req, options, seen) {
    for await (const { key, value } of fields(req, options)) seen.push([key, value])
  },
  FormParser: (req, options, seen) =>
    finished(
      req.pipe(new FormParser({ headers: req.headers, ...options })).on('field', (...field) => seen.push(field)),
    ),
}

function answering(read, options, report) {
  return async (req, res) => {
    const seen = []
    const error = await read(req, options, seen).then(
      () => undefined,
      (caught) => caught,
    )
    report?.({ seen, error })
    res.statusCode = error?.status ?? 200
    res.end(JSON.stringify(error ? { code: error.code, message: error.message } : Object.fromEntries(seen)))
  }
}

describe.each(Object.entries(READERS))('%s', (_name, read) => {
  test('reads the charset from the header', async () => {
    const port = await serve(answering(read))
    expect((await post(port, 'n=Zo%C3%AB', typed('; Charset="UTF8"'))).body).toEqual({ n: 'Zoë' })
    expect((await post(port, 'n=%B2%E8', typed(';v=1; charset=GBK'))).body).toEqual({ n: '茶' })
    expect(await post(port, 'n=1', typed('; charset=utf-16'))).toMatchObject(refusal(415, 'UNSUPPORTED_CHARSET'))
    const { status, body } = await post(port, 'n=Jos%E9')
    expect([status, body.message]).toEqual([400, expect.stringMatching(/"n".*charset option/)])
  })

  test('takes a request without a body for an empty form, and refuses other types', async () => {
    const port = await serve(answering(read))
    const untyped = { 'content-type': undefined }
    expect((await post(port, undefined, { method: 'GET', headers: untyped })).body).toEqual({})
    expect((await post(port, '', { headers: { 'content-type': 'text/plain' } })).body).toEqual({})
    expect(await post(port, 'a=1', { headers: untyped })).toMatchObject(refusal(415, 'UNSUPPORTED_TYPE'))
    expect(await post(port, ['a=1'], { headers: untyped })).toMatchObject(refusal(415, 'UNSUPPORTED_TYPE'))
  })

  test('leaves a multipart body whole for another parser', async () => {
    const port = await serve(async (req, res) => {
      await read(req, {}, []).catch(() => {})
      await settle()
      res.end(JSON.stringify((await readAll(req)).length))
    })
    for (const size of [10, 1e6]) {
      expect((await post(port, Buffer.alloc(size), { headers: { 'content-type': 'multipart/form-data' } })).body).toBe(
        size,
      )
    }
  })

  test('undoes compression, and refuses what is cut, corrupt or unknown', async () => {
    const port = await serve(answering(read))
    const gzip = zlib.gzipSync('a=1&b=2')
    const good = {
      GZIP: gzip,
      'x-gzip': gzip,
      deflate: zlib.deflateSync('a=1&b=2'),
      br: zlib.brotliCompressSync('a=1&b=2'),
      identity: 'a=1&b=2',
    }
    for (const [coding, body] of Object.entries(good))
      expect((await post(port, body, encoded(coding))).body).toEqual({ a: '1', b: '2' })
    expect((await post(port, [zlib.gzipSync('a=1&b'), zlib.gzipSync('=2')], encoded('gzip'))).body).toEqual({
      a: '1',
      b: '2',
    })
    const flipped = Buffer.from(gzip).fill(0, gzip.length - 8, gzip.length - 4)
    for (const bad of [gzip.subarray(0, -3), flipped, 'a=1&b=2', [gzip, 'c=3']]) {
      expect(await post(port, bad, encoded('gzip'))).toMatchObject(refusal(400, 'INVALID_COMPRESSION'))
    }
    expect(await post(port, [good.deflate, 'c=3'], encoded('deflate'))).toMatchObject(
      refusal(400, 'INVALID_COMPRESSION'),
    )
    expect(await post(port, gzip, encoded('gzip, compress'))).toMatchObject(refusal(415, 'UNSUPPORTED_ENCODING'))
    expect((await post(port, zlib.zstdCompressSync?.('a') ?? 'a', encoded('zstd'))).status).toBe(
      zlib.zstdCompressSync ? 200 : 415,
    )
  })

  test('limits a body before and after decompression', async () => {
    const port = await serve(answering(read, { limits: { bodyBytes: 1024 } }))
    expect(await post(port, zlib.gzipSync('a'.repeat(2048)), encoded('gzip'))).toMatchObject(
      refusal(413, 'BODY_TOO_LARGE'),
    )
    expect(await post(port, Array(60).fill(zlib.gzipSync('')), encoded('gzip'))).toMatchObject(
      refusal(413, 'BODY_TOO_LARGE'),
    )
    expect((await post(port, 'a'.repeat(1024))).status).toBe(200)
    expect((await post(port, 'a'.repeat(1025))).status).toBe(413)
  })

  test('lets a client that sends too much read its answer, and use the connection again', async () => {
    const port = await serve(answering(read, { limits: { bodyBytes: 1000 } }))
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
    const large = Buffer.alloc(8e6, 'a=1&')
    for (const [body, headers, status] of [
      [large, {}, 413],
      [[large], {}, 413],
      [large, { 'content-type': 'text/plain' }, 415],
    ]) {
      expect((await post(port, body, { agent, headers })).status).toBe(status)
      expect(await post(port, 'a=1', { agent })).toEqual({ status: 200, body: { a: '1' }, reused: true })
    }
    agent.destroy()
  })

  test('can refuse before 100 Continue', async () => {
    const handler = answering(read, { limits: { bodyBytes: 1000 } })
    const server = http.createServer().on('checkContinue', (req, res) => {
      handler(req, res)
      setImmediate(() => res.headersSent || res.writeContinue())
    })
    const port = await listen(server)
    const firstLine = async (length) =>
      String(await once(startPost(port, length, 'expect: 100-continue\r\n'), 'data')).slice(0, 12)
    expect([await firstLine(1001), await firstLine(1000)]).toEqual(['HTTP/1.1 413', 'HTTP/1.1 100'])
  })

  test('gives one error and no partial field when the client leaves', async () => {
    const [arrived, outcome] = [deferred(), deferred()]
    const port = await serve((req, res) => arrived.resolve(void answering(read, {}, outcome.resolve)(req, res)))
    const socket = startPost(port, 100)
    socket.write('b=half')
    await arrived
    socket.destroy()
    expect(await outcome).toMatchObject({ seen: [], error: { code: 'ERR_FORM_ABORTED' } })
  })

  test('says at once that the body has been read', async () => {
    const port = await serve(async (req, res) => answering(read)(req, res, await readAll(req)))
    const answer = await post(port, 'a=1')
    expect(answer).toMatchObject(refusal(500, 'BODY_CONSUMED'))
    expect(answer.body.message).toContain('req.rawBody')
  })

  test('shows onBytes what the sender signed', async () => {
    const hmac = createHmac('sha256', 'key')
    const port = await serve(answering(read, { onBytes: (chunk) => hmac.update(chunk) }))
    expect((await post(port, zlib.gzipSync('t=a+b&u=%7e'), encoded('gzip'))).body).toEqual({
      t: 'a b',
      u: '~',
    })
    expect(hmac.digest('hex')).toBe(createHmac('sha256', 'key').update('t=a+b&u=%7e').digest('hex'))
  })

  test('serves HTTP/2, where a reset stream must not pass for a whole one', async () => {
    const outcomes = []
    const third = deferred()
    const report = (outcome) => outcomes.push(outcome) === 4 && third.resolve()
    const port = await listen(http2.createServer(answering(read, { limits: { bodyBytes: 1000 } }, report)))
    const session = http2.connect(`http://127.0.0.1:${port}`)
    const start = () => session.request({ ':method': 'POST', ...FORM }).on('error', () => {})
    expect(String(await readAll(start().end('a=1')))).toBe('{"a":"1"}')
    expect(String(await readAll(session.request()))).toBe('{}')
    expect(String(await readAll(start().end(Buffer.alloc(1e6, '&'))))).toContain('BODY_TOO_LARGE')
    const cut = start()
    await new Promise((resolve) => cut.write('b=half', resolve))
    await new Promise((resolve) => session.ping(resolve))
    cut.destroy(new Error('gone'))
    await third
    session.destroy()
    expect(outcomes[3]).toMatchObject({ seen: [], error: { code: 'ERR_FORM_ABORTED' } })
  })
})

test('charsetField beats the header, which beats the option', async () => {
  const port = await serve(answering(READERS.collect, { charsetField: 'charset', charset: 'koi8-r' }))
  expect((await post(port, 'n=Zo%EB&charset=windows-1252', typed('; charset=utf-8'))).body.n).toBe('Zoë')
  expect((await post(port, 'n=%EB', typed('; charset=windows-1251'))).body.n).toBe('л')
  expect((await post(port, 'n=%EB')).body.n).toBe('К')
})

test('a client that never stops sending reads its answer and is then cut off', async () => {
  const socket = startPost(await serve(answering(READERS.collect)), 2 ** 40)
  const answer = once(socket, 'data')
  const closed = new Promise((resolve) => socket.on('close', resolve))
  const block = Buffer.alloc(2 ** 20)
  for (let sent = 0; sent < 200 && !socket.destroyed; sent++)
    await new Promise((resolve) => socket.write(block, resolve))
  await closed
  expect(String(await answer)).toContain('413')
  expect(socket.bytesWritten).toBeLessThan(100 * 2 ** 20)
})

test.each([true, false])('a handler can answer without reading on (having looked: %s)', async (looks) => {
  const port = await serve(async (req, res) => {
    const form = fields(req)
    if (looks) for await (const _ of form) break
    res.end('"early"')
  })
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
  expect((await post(port, Buffer.alloc(8e6, 'a=1&'), { agent })).body).toBe('early')
  expect((await post(port, 'a', { agent })).reused).toBe(true)
  agent.destroy()
})

test('an open value fails when the client leaves', async () => {
  const [opened, outcome] = [deferred(), deferred()]
  const port = await serve((req) => {
    const parser = req.pipe(new FormParser({ headers: req.headers, stream: true }))
    parser.on('stream', (_key, value) => opened.resolve(value)).on('error', outcome.resolve)
  })
  const socket = startPost(port, 100)
  socket.write('file=half')
  const value = await opened
  socket.destroy()
  expect(await outcome).toMatchObject({ code: 'ERR_FORM_ABORTED' })
  await expect(readAll(value)).rejects.toMatchObject({ code: 'ERR_FORM_ABORTED' })
})

test('a piped request brings its own headers, and shows that it has no body', async () => {
  const port = await serve(answering((req, _options, seen) => READERS.FormParser(req, { headers: undefined }, seen)))
  expect((await post(port, zlib.gzipSync('a=1'), encoded('gzip'))).body).toEqual({ a: '1' })
  expect(
    (await post(port, undefined, { method: 'GET', headers: { 'content-type': 'application/json' } })).body,
  ).toEqual({})
})

test.each(Object.entries(READERS))('%s sees an HTTP/2 reset even after the answer has gone', async (_name, read) => {
  const outcome = deferred()
  const server = http2.createServer((req, res) => {
    const seen = []
    read(req, {}, seen).then(
      () => outcome.resolve({ seen }),
      (error) => outcome.resolve({ seen, error }),
    )
    res.writeHead(202).end()
  })
  const session = http2.connect(`http://127.0.0.1:${await listen(server)}`)
  const request = session.request({ ':method': 'POST', ...FORM }).on('error', () => {})
  request.write('amount=10')
  await once(request, 'response')
  request.destroy(new Error('gone'))
  expect(await outcome).toMatchObject({ seen: [], error: { code: 'ERR_FORM_ABORTED' } })
  session.destroy()
})

test.each([0, 1, 2, 3, 4])('reading %i turns after an HTTP/2 answer never blames the client', async (turns) => {
  const outcome = deferred()
  const reading = deferred()
  const server = http2.createServer(async (req, res) => {
    res.end('early')
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate)
    reading.resolve()
    outcome.resolve(await collect(req).then(String, ({ code }) => code))
  })
  const request = (await PROTOCOLS['HTTP/2'].connect(await listen(server)))('/', FORM)
  await reading
  await request.end(await request.write('amount=1000'))
  expect(['amount=1000', 'ERR_FORM_BODY_CONSUMED']).toContain(await outcome)
})

test('a bare HTTP/2 stream can still be answered after a refusal', async () => {
  const server = http2.createServer().on('stream', async (stream, headers) => {
    const error = await collect(stream, { headers, limits: { fields: 0 } }).catch((caught) => caught)
    stream.respond({ ':status': error.status }, { endStream: true })
  })
  const session = http2.connect(`http://127.0.0.1:${await listen(server)}`)
  const [headers] = await once(session.request({ ':method': 'POST', ...FORM }).end('a=1'), 'response')
  expect(headers[':status']).toBe(413)
  session.destroy()
})

test('leaving the loop closes a response', async () => {
  const port = await serve((_req, res) => res.writeHead(200, FORM).write('a=1&'))
  const [response] = await once(http.get({ host: '127.0.0.1', port }), 'response')
  for await (const _ of fields(response)) break
  expect(response.destroyed).toBe(true)
})

describe.each(Object.entries(READERS))('%s, of a response that runs until its connection closes,', (_name, read) => {
  test.each([
    ['end', undefined, ['a', '1', 'amount', '10']],
    ['resetAndDestroy', 'ERR_FORM_ABORTED', ['a', '1']],
  ])('tells how that closed: %s', async (close, code, most) => {
    const arrived = deferred()
    const port = await serve(({ socket }) => {
      socket.write(`HTTP/1.1 200 OK\r\ncontent-type: ${FORM['content-type']}\r\n\r\na=1&amount=10`)
      arrived.resolve(socket)
    })
    const request = http.get(`http://127.0.0.1:${port}`).on('error', () => {})
    const [[response], socket] = await Promise.all([once(request, 'response'), arrived])
    const seen = []
    const reading = read(response, {}, seen).catch((error) => error.code)
    socket[close]()
    expect(await reading).toBe(code)
    expect(seen.flat()).toEqual(code ? most.slice(0, 2 * seen.length) : most)
  })
})

test('a response that Node received is a source too', async () => {
  const port = await serve((_req, res) => res.writeHead(200, FORM).end('token=a%2Bb'))
  const [response] = await once(http.get({ host: '127.0.0.1', port }), 'response')
  expect((await collect(response)).get('token')).toBe('a+b')
})

test.each([false, true])('a file goes through fetch unchanged (as base64: %s)', async (base64) => {
  const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')
  const port = await serve(async (req, res) => {
    for await (const { stream } of fields(req, { stream: ['file'] })) {
      if (stream) res.end(digest(await readAll(base64 ? decodeBase64(stream) : stream)))
    }
  })
  const file = randomBytes(3_000_000)
  const body = encodeStream({ title: 'x', file: base64 ? encodeBase64(file) : new Blob([file]) })
  const response = await fetch(`http://127.0.0.1:${port}`, {
    method: 'POST',
    headers: FORM,
    body,
    duplex: 'half',
  })
  expect(await response.text()).toBe(digest(file))
})

test('a refused body is not discarded for the answer to an earlier, pipelined request', async () => {
  const [first, second] = [deferred(), deferred()]
  const port = await serve(async (req, res) => {
    if (req.url === '/first') return first.resolve(res)
    await collect(req).catch(() => {})
    await once((await first).end(), 'close')
    second.resolve(String(await readAll(req)))
  })
  const start = await PROTOCOLS['HTTP/1.1'].connect(port)
  start('/first', { 'content-length': 0 })
  await start('/second', { 'content-type': 'application/json', 'content-length': 2 }).write('{}')
  expect(await second).toBe('{}')
})

test('two parsers of one request both fail when the client leaves after an early answer', async () => {
  const failures = deferred()
  const port = await serve((req, res) => {
    const errors = [1, 2].map(async () => (await once(req.pipe(new FormParser()), 'error'))[0].code)
    failures.resolve(Promise.all(errors, res.end()))
  })
  const socket = startPost(port, 100)
  await once(socket, 'data')
  socket.destroy()
  expect(await failures).toEqual(['ERR_FORM_ABORTED', 'ERR_FORM_ABORTED'])
})

test.each([
  ['HTTP/1.1, chunked', 'end', '1000'],
  ['HTTP/1.1, chunked', 'cut', 'ERR_FORM_ABORTED'],
  ['HTTP/2', 'cut', 'ERR_FORM_ABORTED'],
])("Hono's Request over %s, after an early answer and an %s, gives %s", async (name, how, expected) => {
  const outcome = deferred()
  const hono = new Hono().post('/', (c) => {
    outcome.resolve(
      collect(c.req.raw).then(
        (form) => form.get('amount'),
        (error) => error.code,
      ),
    )
    return c.body(null, 202)
  })
  const { createServer, connect } = PROTOCOLS[name]
  const port = await listen(createAdaptorServer({ fetch: hono.fetch, createServer, overrideGlobalObjects: false }))
  const request = (await connect(port))('/', FORM)
  await request.write('amount=10')
  await request.answer
  if (how === 'end') await request.write('00')
  request[how]()
  expect(await outcome).toBe(expected)
})

test('Koa and Hono need only collect', async () => {
  const options = { limits: { bodyBytes: 100 } }
  const koa = new Koa().use(async (ctx) => {
    ctx.body = await collect(ctx.req, options).catch((error) => {
      ctx.status = error.status
      return {}
    })
  })
  const hono = new Hono()
    .post('/', async (c) => c.json(await collect(c.req.raw, options)))
    .onError((error, c) => c.json({}, error.status))
  for (const port of [
    await serve(koa.callback()),
    await listen(createAdaptorServer({ fetch: hono.fetch, overrideGlobalObjects: false })),
  ]) {
    expect((await post(port, 'a=1&a=%C3%A9')).body).toEqual({ a: ['1', 'é'] })
    expect((await post(port, [Buffer.alloc(1e6, 'a')])).status).toBe(413)
  }
})

test.each([
  ['that has not been read', () => {}, 'ECONNABORTED'],
  ['that another parser has read', readAll, undefined],
])('the Express adapter, on a reset HTTP/2 request %s', async (_name, before, code) => {
  const [ready, outcome] = [deferred(), deferred()]
  const server = http2.createServer(async (req, res) => {
    ready.resolve(await before(req))
    await settle(await once(res, 'close'))
    urlencoded()(req, res, (error) => outcome.resolve(error && (error.code ?? error)))
  })
  const request = (await PROTOCOLS['HTTP/2'].connect(await listen(server)))('/', FORM)
  await request.write('amount=10')
  if (code === undefined) request.end()
  await ready
  request.reset()
  expect(await outcome).toBe(code)
})
