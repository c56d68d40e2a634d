import { AsyncLocalStorage } from 'node:async_hooks'
import { once } from 'node:events'
import zlib from 'node:zlib'
import bodyParser from 'body-parser'
import express5 from 'express'
import express4 from 'express4'
import fc from 'fast-check'
import { urlencoded } from 'formtap/express'
import { describe, expect, test } from 'vitest'
import { deferred, post, serve, startPost } from '../support/servers.js'
import { FORM } from '../support/tools.js'
import { firstUncaught } from '../support/uncaught.js'

const charset = (label) => ({ headers: { 'content-type': `${FORM['content-type']}; charset=${label}` } })
const encoded = (coding) => ({ headers: { 'content-encoding': coding } })
const later = (_req, _res, next) => setTimeout(next, 2)
const refuse = (thrown) => () => {
  throw thrown()
}

describe.each([
  ['Express 4', express4],
  ['Express 5', express5],
])('%s', (_name, express) => {
  function start(...middleware) {
    const app = express()
    app.use(middleware, (req, res) =>
      res.json({ body: req.body, plain: req.body && Object.getPrototypeOf(req.body) === Object.prototype }),
    )
    app.use(({ status, statusCode, type, expose, limit, message }, _req, res, _next) =>
      res.status(status).json({ statusCode, type, expose, limit, message }),
    )
    return serve(app)
  }

  /** A function that sends a request to body-parser and to formtap, and gives both answers. */
  async function both(options, ...before) {
    const ports = [await start(...before, bodyParser.urlencoded(options)), await start(...before, urlencoded(options))]
    return (...request) =>
      Promise.all(ports.map(async (port) => ({ ...(await post(port, ...request)), reused: undefined })))
  }

  const nested = { extended: true }
  test.each([
    [
      'flat keys of every kind',
      undefined,
      'a=1&b=x+y&a=2&c[d]=3&flag&=v&__proto__=p&toString=s&[w]=4&[]=5&[__proto__]=6',
      {},
      200,
    ],
    ['a BOM', undefined, '\uFEFFa=1&%EF%BB%BFb=2', {}, 200],
    ['an empty body', undefined, '', {}, 200],
    ['a key as value and container', nested, '0=a&[]=b&x=c&x[y]=d&x[150]=e&x[0]=f', {}, 200],
    ['a GET', undefined, undefined, { method: 'GET' }, 200],
    ['another type', undefined, '{}', { headers: { 'content-type': 'application/json' } }, 200],
    ['a very long key', undefined, `${'k'.repeat(20_000)}=1`, {}, 200],
    [
      'arrays, gaps and far indices',
      nested,
      'u[name]=a&u[tags][]=x&u[tags][]=y&r[1][n]=2&r[0][n]=1&gap[5]=b&gap[2]=a&far[100]=z',
      {},
      200,
    ],
    [
      'names from Object.prototype',
      nested,
      'a[__proto__][x]=1&__proto__[y]=2&b[constructor][prototype][z]=3&c[hasOwnProperty]=4',
      {},
      200,
    ],
    ['malformed brackets', nested, 'a[b=1&c[d]e=2&f[g[h]]=3&[i][j]=4&k[][l]=5&k[][m]=6&n[][]=7', {}, 200],
    [
      'keys that collide',
      nested,
      'a=1&a[b]=2&c[d]=3&c=4&e[0]=5&e[0][f]=6&g=7&g[]=8&h[200]=9&h=0&i=1&i[200]=2',
      {},
      200,
    ],
    ['32 levels', nested, `a${'[b]'.repeat(32)}=1`, {}, 200],
    ['33 levels', nested, `a${'[b]'.repeat(33)}=1`, {}, 400],
    ['over a chosen depth', { ...nested, depth: 1 }, 'a[b][c]=1', {}, 400],
    ['depth 0', { ...nested, depth: 0 }, 'a[b][c]=1', {}, 200],
    ['500 indices', nested, Array.from({ length: 500 }, (_, n) => `a[${n}]=${n}`).join('&'), {}, 200],
    ['1,000 parameters', {}, Array(1000).fill('a').join('&'), {}, 200],
    ['1,001 parameters', {}, Array(1001).fill('a').join('&'), {}, 413],
    ['empty parameters count', { parameterLimit: 2 }, 'a&&', {}, 413],
    ['no parameter limit', { parameterLimit: Infinity }, Array(5000).fill('a').join('&'), {}, 200],
    ['100 KiB', {}, 'a'.repeat(102_400), {}, 200],
    ['a byte more', {}, 'a'.repeat(102_401), {}, 413],
    ['chunks over the limit', { limit: '1kb' }, ['a'.repeat(1025)], {}, 413],
    ['gzip over the limit', { limit: 1024 }, zlib.gzipSync('a'.repeat(2048)), encoded('gzip'), 413],
    ['brotli', {}, zlib.brotliCompressSync('a=1'), encoded('br'), 200],
    ['cut gzip', {}, zlib.gzipSync('a=1').subarray(0, -2), encoded('gzip'), 400],
    ['an unknown coding', {}, 'a=1', encoded('compress'), 415],
    ['inflate: false', { inflate: false }, zlib.gzipSync('a=1'), encoded('gzip'), 415],
    ['ISO-8859-1', {}, 'a=%E9', charset('ISO-8859-1'), 200],
    ['an unknown charset', {}, 'a=1', charset('klingon'), 415],
    ['defaultCharset', { defaultCharset: 'iso-8859-1' }, 'a=%E9', {}, 200],
    ['the Latin-1 sentinel', { charsetSentinel: true }, 'a=%E9&utf8=%26%2310003%3B', {}, 200],
    ['the UTF-8 sentinel', { charsetSentinel: true }, 'utf8=%E2%9C%93&a=%C3%A9&utf8=x', charset('iso-8859-1'), 200],
    ['a sentinel that is no check mark', { charsetSentinel: true }, 'utf8=x&utf8=y&utf8=z', {}, 200],
    [
      'numeric entities',
      { interpretNumericEntities: true },
      'a=%26%239786%3B&b=%26%23127861%3B&b=%26%2355296%3B%26%239999999%3B',
      charset('iso-8859-1'),
      200,
    ],
    ['numeric entities in UTF-8', { interpretNumericEntities: true }, 'a=%26%239786%3B', {}, 200],
    ['a list of types', { type: ['text/*', 'urlencoded'] }, 'a=1', { headers: { 'content-type': 'text/plain' } }, 200],
    ['a type that does not match', { type: 'text/plain' }, 'a=1', {}, 200],
    ['a type function', { type: () => true }, 'a=1', { headers: { 'content-type': undefined } }, 200],
    ['verify throws an error', { verify: refuse(() => new Error('no')) }, 'a=1', {}, 403],
    ['verify throws a string', { verify: refuse(() => 'no') }, 'a=1', {}, 403],
    [
      'verify throws its own status',
      { verify: refuse(() => Object.assign(new Error('no'), { status: 401, type: 'own' })) },
      'a=1',
      {},
      401,
    ],
  ])('answers as body-parser does: %s', async (name, options, body, request, status) => {
    for (const before of [[], [later]]) {
      const [theirs, ours] = await (await both(options, ...before))(body, request)
      // body-parser passes on zlib's own message.
      if (name === 'cut gzip') theirs.body.message = 'The body is not whole, valid gzip data'
      expect(ours).toEqual(theirs)
      expect(ours.status).toBe(status)
    }
  })

  test('builds random nested forms as body-parser does', async () => {
    const send = await both(nested)
    const segment = fc.constantFrom('[a]', '[b]', '[0]', '[1]', '[2]', '[7]', '[]', '[01]', '[toString]')
    const key = fc
      .tuple(fc.constantFrom('x', 'y'), fc.array(segment, { maxLength: 3 }))
      .map((parts) => parts.flat().join(''))
    const agrees = fc.asyncProperty(fc.array(fc.tuple(key, fc.string({ unit: 'grapheme' }))), async (pairs) => {
      const [theirs, ours] = await send(String(new URLSearchParams(pairs)))
      expect(ours).toEqual(theirs)
    })
    await fc.assert(agrees, { seed: 7, numRuns: 400 })
  })

  test('skips a finished request, and refuses one with an encoding set', async () => {
    const drain = (req, _res, next) => req.on('end', next).resume()
    const setEncoding = (req, _res, next) => next(void req.setEncoding('utf8'))
    for (const [before, status] of [
      [drain, 200],
      [urlencoded(), 200],
      [setEncoding, 500],
    ]) {
      const [theirs, ours] = await (await both({}, before))('a=1')
      expect([ours, ours.status]).toEqual([theirs, status])
    }
  })

  test("lets Express's own parsers come after it", async () => {
    expect((await post(await start(urlencoded(), express.raw({ type: '*/*' })), 'a=1')).body.body).toEqual({
      a: '1',
    })
  })

  test('reads a large body as it does a small one', async () => {
    const body = `a=%E9&utf8=%26%2310003%3B&b=${'x'.repeat(9000)}`
    const [theirs, ours] = await (await both({ charsetSentinel: true }))(body)
    expect([ours, ours.body.body.a]).toEqual([theirs, 'é'])
  })

  test('takes the first charset field that has a value', async () => {
    const port = await start(urlencoded({ charsetField: '_charset_' }))
    for (const padding of ['', `&p=${'x'.repeat(90_000)}`])
      expect((await post(port, `_charset_=&_charset_=windows-1252&n=Zo%EB${padding}`)).body.body.n).toBe('Zoë')
  })

  test('leaves a request that is marked as parsed', async () => {
    const mark = (req, _res, next) => next(void Object.assign(req, { _body: true, body: { mine: '1' } }))
    expect((await post(await start(mark, urlencoded()), 'a=1')).body.body).toEqual({ mine: '1' })
  })

  test('says so if the answer went before it, and the body with that', async () => {
    const failed = deferred()
    const answer = (_req, res, next) => res.end('0').on('finish', next)
    await post(await start(answer, urlencoded(), (error, _req, _res, _next) => failed.resolve(error)), 'a=1')
    expect(await failed).toMatchObject({
      code: 'ERR_FORM_BODY_CONSUMED',
      message: expect.stringContaining('discarded'),
    })
  })

  test('limits the ratio of decompression, unless told not to', async () => {
    const bomb = zlib.gzipSync(`a=${'x'.repeat(900_000)}`)
    const send = async (options) => post(await start(urlencoded({ limit: '1mb', ...options })), bomb, encoded('gzip'))
    expect(await send({})).toMatchObject({ status: 413, body: { message: expect.stringContaining('(inflateRatio)') } })
    expect((await send({ inflateRatio: Infinity })).body.body.a).toHaveLength(900_000)
  })

  test('reads what senders really give', async () => {
    const port = await start(urlencoded())
    const type = FORM['content-type']
    for (const [body, headers] of [
      ['n=%C3%A9', { 'content-type': `${type}, ${type}` }],
      ['n=%E9', { 'content-type': `${type}; charset=ISO8859_1` }],
      ['n=%E9', { 'content-encoding': 'ISO-8859-1' }],
      [zlib.gzipSync(zlib.deflateSync('n=%C3%A9')), { 'content-encoding': 'deflate, gzip' }],
    ])
      expect((await post(port, body, { headers })).body.body).toEqual({ n: 'é' })
  })

  test('lets the event loop turn while it builds a large body', async () => {
    let turns = 0
    let timer
    const count = () => {
      turns++
      timer = setImmediate(count)
    }
    const countFromTheEnd = (req, _res, next) => next(void req.on('end', count))
    const stop = (req, res) => res.json([req.body.r.length, clearImmediate(timer)])
    const port = await start(countFromTheEnd, urlencoded({ ...nested, limit: '9mb', parameterLimit: Infinity }), stop)
    const body = Array.from({ length: 50_000 }, (_, n) => `r[${n}][a]=1`).join('&')
    expect((await post(port, body)).body[0]).toBe(50_000)
    expect(turns).toBeGreaterThan(20)
  })

  test('waits for an async verify, which body-parser would ignore', async () => {
    const verify = async (_req, _res, bytes) => expect(String(await bytes)).toBe('a=1')
    const port = await start(urlencoded({ verify }))
    expect([(await post(port, 'a=1')).status, (await post(port, 'a=2')).status]).toEqual([200, 403])
  })

  test('shows verify the same bytes and charset', async () => {
    const calls = []
    const send = await both({ verify: (_req, _res, ...rest) => calls.push(rest) })
    await send(zlib.gzipSync('t=a+b&u=%7e'), encoded('gzip'))
    expect(calls).toEqual(Array(2).fill([Buffer.from('t=a+b&u=%7e'), 'utf-8']))
  })

  test('keeps the AsyncLocalStorage context', async () => {
    const storage = new AsyncLocalStorage()
    const port = await start(
      (_req, _res, next) => storage.run('mine', next),
      urlencoded(),
      (_req, res) => res.json(storage.getStore()),
    )
    expect((await post(port, ['a=', 'x'.repeat(90_000)])).body).toBe('mine')
  })

  test('reports a client that leaves, and a body that is half read', async () => {
    const [arrived, failed, halfRead] = [deferred(), deferred(), deferred()]
    const report = (to) => (error, _req, _res, _next) => to.resolve(error)
    const socket = startPost(
      await start((_req, _res, next) => arrived.resolve(next()), urlencoded(), report(failed)),
      10,
    )
    await arrived
    socket.destroy()
    expect(await failed).toMatchObject({
      status: 400,
      type: 'request.aborted',
      code: 'ECONNABORTED',
      expected: 10,
    })
    const peek = (req, _res, next) => once(req, 'data').then(() => next())
    startPost(await start(peek, urlencoded(), report(halfRead)), 10).write('a=')
    expect(await halfRead).toMatchObject({ status: 500, type: 'stream.not.readable', expose: false })
  })

  test('differs on purpose: over 64 MiB more after a refusal closes the connection', async () => {
    const block = Buffer.alloc(2 ** 20, 'a')
    const outcomes = []
    for (const parser of [bodyParser.urlencoded, urlencoded]) {
      const socket = startPost(await start(parser()), 120 * block.length).resume()
      let failure
      for (let sent = 0; sent < 120 && !failure; sent++)
        failure = await new Promise((done) => socket.write(block, done))
      outcomes.push(failure ? 'closed' : 'read to the end')
    }
    expect(outcomes).toEqual(['read to the end', 'closed'])
  })

  const read = (body) => ({ status: 200, body: { body } })
  test.each([
    ['a stray %', {}, 'a=caf%C3%A9+5%', {}, read({ a: 'caf%C3%A9 5%' }), read({ a: 'café 5%' })],
    ['any charset', {}, 'a=%B2%E8', charset('gbk'), { status: 415 }, read({ a: '茶' })],
    ['ISO-8859-1 as browsers mean it', {}, 'a=%80', charset('iso-8859-1'), read({ a: '\x80' }), read({ a: '€' })],
    [
      'bytes that are not text',
      {},
      'a=%E9',
      {},
      read({ a: '%E9' }),
      { status: 400, body: { type: 'entity.parse.failed' } },
    ],
    ['strictText', { strictText: false }, 'a=%E9', {}, read({ a: '%E9' }), read({ a: '\uFFFD' })],
    ['charsetField', { charsetField: 'c' }, 'a=%E9&c=latin1', {}, read({ a: '%E9' }), read({ a: 'é' })],
    ['an unknown charset in the field', { charsetField: 'c' }, 'c=x', {}, read({ c: 'x' }), { status: 415 }],
    [
      'a number as key and container',
      nested,
      '0[a]=x&0=y',
      {},
      read({ 0: ['y', { a: 'x' }] }),
      read({ 0: [{ a: 'x' }, 'y'] }),
    ],
    [
      'many very long keys',
      { limit: '2mb' },
      Array.from({ length: 101 }, (_, n) => `${n}${'k'.repeat(16_384)}`).join('&'),
      {},
      { status: 200 },
      { status: 413 },
    ],
    ['the first = ends the key', {}, 'a[>=]=1', {}, read({ 'a[>=]': '1' }), read({ 'a[>': ']=1' })],
    [
      'bytes after compressed data',
      {},
      [zlib.deflateSync('a=1'), '&b=2'],
      encoded('deflate'),
      read({ a: '1' }),
      { status: 400 },
    ],
  ])('differs on purpose: %s', async (_what, options, body, request, theirs, ours) => {
    expect(await (await both(options))(body, request)).toMatchObject([theirs, ours])
  })
})

test.each([
  { limit: 'lots' },
  { verify: 'yes' },
  { defaultCharset: 'utf-16' },
  { parameterLimit: 0 },
  { parameterLimit: 'many' },
  { extended: true, depth: -1 },
])('%j is refused as body-parser refuses it', (options) => {
  expect.assertions(2)
  try {
    bodyParser.urlencoded(options)
  } catch (error) {
    expect(() => urlencoded(options)).toThrow(TypeError)
    expect(() => urlencoded(options)).toThrow(error.message)
  }
})

test.each([
  ['a small form', 'a=1', {}],
  ['a large one', 'a[b][]=1&'.repeat(100_000), {}],
  ['a compressed one', zlib.gzipSync('a=1'), encoded('gzip')],
  ['a refusal', 'a=%FF', {}],
  ['a refusal by the headers', 'a=1', charset('other')],
])('what next throws after %s is an uncaught exception', async (_name, body, options) => {
  const error = new Error('no')
  let calls = 0
  const parse = urlencoded({ extended: true, limit: '1mb', parameterLimit: Infinity })
  const port = await serve((req, res) =>
    parse(req, res, () => {
      calls++
      res.end()
      throw error
    }),
  )
  let sent
  const caught = await firstUncaught(() => {
    sent = post(port, body, options)
  })
  await sent
  expect([caught, calls]).toEqual([['uncaughtException', error], 1])
})
