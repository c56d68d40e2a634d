import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import { collect, FormParser, fields } from 'formtap'
import { urlencoded } from 'formtap/express'
import { describe, expect, test } from 'vitest'
import { answering, READERS } from '../support/answering.js'
import { PROTOCOLS } from '../support/connections.js'
import { deferred, listen, post, serve, startPost } from '../support/servers.js'
import { FORM, readAll, settle } from '../support/tools.js'

describe.each(Object.entries(READERS))('%s', (_name, read) => {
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
