// Servers whose `Request` has a Node request behind it. Middleware that looks at its body changes who reads that.
import { once } from 'node:events'
import { createAdaptorServer, getRequestListener } from '@hono/node-server'
import { collect } from 'formtap'
import { Hono } from 'hono'
import Koa from 'koa'
import { toNodeHandler } from 'srvx/node'
import { describe, expect, test } from 'vitest'
import { PROTOCOLS } from '../support/connections.js'
import { deferred, listen, post, serve } from '../support/servers.js'
import { FORM, readAll, settle } from '../support/tools.js'

const MIDDLEWARE = {
  none: (_c, next) => next(),
  'one that looks at the body, as bodyLimit does': (c, next) => c.req.raw.body && next(),
  'one that looks, and waits': async (c, next) => next(c.req.raw.body, await settle()),
}

describe.each(Object.entries(PROTOCOLS))('over %s', (_name, protocol) => {
  describe.each(Object.entries(MIDDLEWARE))('behind %s', (_kind, middleware) => {
    /** `handle` gets the context, and a function that reads the form into `outcome`. */
    async function start(length, handle) {
      const [arrived, outcome] = [deferred(), deferred()]
      const app = new Hono().use(middleware).post('/', async (c) => {
        arrived.resolve()
        await handle(c, async () => outcome.resolve(await collect(c.req.raw).then(String, ({ code }) => code)))
        return c.text('')
      })
      const server = protocol.createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
      const headers = { ...FORM, ...(protocol.declaresLength && { 'content-length': length }) }
      return { request: (await protocol.connect(await listen(server)))('/', headers), arrived, outcome }
    }

    const closing = async (c) => settle(await once(c.env.outgoing, 'close'))

    test.each([10, 1e6])('a form of %i bytes is read', async (size) => {
      const body = 'a='.padEnd(size, 'x')
      const { request, outcome } = await start(size, (_c, read) => read())
      await request.end(await request.write(body))
      expect((await outcome) === body).toBe(true)
    })

    test.each([
      ['cut', 'while it is read', (_c, read) => read()],
      ['reset', 'while it is read', (_c, read) => read()],
      ['cut', 'before it is read', (c, read) => closing(c).then(read)],
      ['reset', 'before it is read', (c, read) => closing(c).then(read)],
      ['cut', 'after an early answer', (_c, read) => void read()],
    ])('a %s %s is an error', async (how, when, handle) => {
      const { request, arrived, outcome } = await start(11, handle)
      await request.write('amount=10')
      await (when.includes('answer') ? request.answer : arrived)
      request[how]()
      expect(await outcome).toBe('ERR_FORM_ABORTED')
    })

    test('a form that is read after the answer is whole, or an error', async () => {
      const { request, outcome } = await start(11, (c, read) => void closing(c).then(read))
      await request.end(await request.write('amount=1000'))
      expect(['amount=1000', 'ERR_FORM_BODY_CONSUMED']).toContain(await outcome)
    })

    test('Hono takes a form that has been collected for used', async () => {
      const second = deferred()
      const { request } = await start(3, async ({ req: { raw } }, read) => {
        await read()
        second.resolve([raw.bodyUsed, await raw.formData().catch(({ name }) => name)])
      })
      await request.end(await request.write('a=1'))
      expect(await second).toEqual([true, 'TypeError'])
    })

    test('a form that Hono has read is an error', async () => {
      const { request, outcome } = await start(3, (c, read) => c.req.raw.text().then(read))
      await request.end(await request.write('a=1'))
      expect(await outcome).toBe('ERR_FORM_BODY_CONSUMED')
    })
  })
})

test.each([
  ['has buffered the body is read', (c, rawBody) => Object.assign(c.env.incoming, { rawBody }), 'a=1'],
  ['has been read elsewhere is an error', () => {}, 'ERR_FORM_BODY_CONSUMED'],
  ['has been read elsewhere, and looked at, is an error', (c) => c.req.raw.body, 'ERR_FORM_BODY_CONSUMED'],
])('a request that %s', async (_name, afterReading, expected) => {
  const outcome = deferred()
  const app = new Hono().post('/', async (c) => {
    afterReading(c, await readAll(c.env.incoming))
    outcome.resolve(await collect(c.req.raw).then(String, ({ code }) => code))
    return c.text('')
  })
  const { createServer, connect } = PROTOCOLS['HTTP/1.1, chunked']
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  const request = (await connect(await listen(server)))('/', FORM)
  await request.end(await request.write('a=1'))
  expect(await outcome).toBe(expected)
})

describe.each(Object.entries(PROTOCOLS))('srvx, over %s,', (_name, { createServer, connect }) => {
  test.each([
    ['end', 'amount=10'],
    ['cut', 'ERR_FORM_ABORTED'],
    ['reset', 'ERR_FORM_ABORTED'],
  ])('shows the %s of a request that was answered early', async (how, expected) => {
    const [reading, outcome] = [deferred(), deferred()]
    async function answer(request) {
      outcome.resolve(collect(request).then(String, ({ code }) => code))
      await reading
      return new Response(null, { status: 504 })
    }
    const request = (await connect(await listen(createServer(toNodeHandler(answer)))))('/', FORM)
    reading.resolve(await request.write('amount=10'))
    await request.answer
    request[how]()
    expect(await outcome).toBe(expected)
  })
})

test.each(['status', 'statusCode'])("a server's own limit, with a %s, stays a 413", async (name) => {
  const cause = Object.assign(new Error('Too large'), { [name]: 413 })
  const body = new ReadableStream({ pull: (controller) => controller.error(cause) })
  const request = new Request('http://localhost/', { method: 'POST', headers: FORM, body, duplex: 'half' })
  await expect(collect(request)).rejects.toMatchObject({ code: 'ERR_FORM_BODY_TOO_LARGE', status: 413, cause })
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
