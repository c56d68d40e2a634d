// A server for each reader and adapter. Each refuses a body of more than `LIMIT` bytes, and one that is not a form.
import { PassThrough, Readable } from 'node:stream'
import { getRequestListener } from '@hono/node-server'
import express from 'express'
import Fastify from 'fastify'
import { collect, receive } from 'formtap'
import { urlencoded } from 'formtap/express'
import formtap from 'formtap/fastify'
import multer from 'formtap/multer'
import { Hono } from 'hono'
import Koa from 'koa'
import { toNodeHandler } from 'srvx/node'
import { NODE_READERS, READERS } from './reader-table.js'

export const LIMIT = 100_000

const OPTIONS = { limits: { bodyBytes: LIMIT } }

export const statusOf = (reading) =>
  reading.then(
    () => 200,
    (error) => error.status,
  )

function bare(read) {
  return () => async (req, res) => {
    res.statusCode = await statusOf(read(req, { multipart: true, ...OPTIONS }, () => {}))
    res.end('answer')
  }
}

/** Express's own error handler reads the whole body before it answers, which would hide a lost answer. */
export function inExpress(middleware) {
  return express()
    .use(middleware, (_req, res) => res.send('answer'))
    .use((error, _req, res, _next) => res.status(error.code === 'LIMIT_FILE_SIZE' ? 413 : error.status).send('answer'))
}

export async function inFastify(route, handler, preParsing = []) {
  const app = await Fastify().register(formtap)
  await app.post('/', { ...route, preParsing }, handler).ready()
  return app.routing
}

export function inHono(middleware) {
  const app = new Hono()
    .use(middleware)
    .post('/', async (c) => c.text('answer', await statusOf(collect(c.req.raw, OPTIONS))))
  return getRequestListener(app.fetch, { overrideGlobalObjects: false })
}

const streaming = { bodyLimit: LIMIT, config: { formStream: { multipart: true } } }
const readFields = (request) => Readable.from(request.body).toArray()

/** Each value makes a request listener. */
export const SERVERS = {
  ...Object.fromEntries(Object.entries({ ...READERS, ...NODE_READERS }).map(([name, read]) => [name, bare(read)])),
  'formtap/express': () => inExpress(urlencoded({ limit: LIMIT, type: '*/*' })),
  'formtap/multer': () => inExpress(multer({ limits: { fileSize: LIMIT } }).any()),
  'formtap/fastify': () => inFastify({ bodyLimit: LIMIT }, () => 'answer'),
  'formtap/fastify, streaming': () => inFastify(streaming, readFields),
  'formtap/fastify, behind a hook': () =>
    inFastify(streaming, readFields, async (_request, _reply, payload) => payload.pipe(new PassThrough())),
  Koa: () =>
    new Koa()
      .use(async (context) => {
        context.status = await statusOf(receive(context.req, OPTIONS))
      })
      .callback(),
  Hono: () => inHono((_c, next) => next()),
  'Hono, behind middleware that looks at the body': () => inHono((c, next) => c.req.raw.body && next()),
  srvx: () =>
    toNodeHandler(async (request) => new Response('answer', { status: await statusOf(collect(request, OPTIONS)) })),
}
