// A server on loopback. It sends its port, and answers each message with its longest stall and peak memory.
import { once } from 'node:events'
import { createWriteStream, rm } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { finished, pipeline } from 'node:stream/promises'
import { peakMiB, watchStalls } from '../probe.js'

const [kind, ...args] = process.argv.slice(2)
const LIMIT = 2 ** 25 + 1000

/** A value from the body, which the client checks. */
const proof = (body) => body.rows?.[0].sku ?? body['rows[0][sku]'] ?? body.user ?? String(body.file.length)

const SERVERS = {
  async express(parser, extended) {
    const { default: express } = await import('express')
    const { urlencoded } =
      parser === 'formtap' ? await import('formtap/express') : (await import('body-parser')).default
    const middleware = urlencoded({ extended: extended === 'true', limit: LIMIT, parameterLimit: Infinity })
    return createServer(express().post('/', middleware, (req, res) => res.end(proof(req.body))))
  },
  async fastify(parser) {
    const { default: Fastify } = await import('fastify')
    const app = Fastify({ bodyLimit: LIMIT }).register(import(parser === 'formtap' ? 'formtap/fastify' : parser))
    return (await app.post('/', async (request) => proof(request.body)).ready()).server
  },
  async pipe(parser) {
    const { FormParser } = await import('formtap')
    const { default: busboy } = await import('busboy')
    const limits = { fieldSize: Infinity }
    const create = parser === 'formtap' ? () => new FormParser() : ({ headers }) => busboy({ headers, limits })
    return createServer((req, res) => {
      let first
      req
        .pipe(create(req))
        .on('field', (_key, value) => {
          first ??= value
        })
        .on('finish', () => res.end(first))
    })
  },
  async multer(parser, storage) {
    const { default: express } = await import('express')
    const { default: multer } = await import(parser === 'formtap' ? 'formtap/multer' : parser)
    const answer = ({ files: [{ path, size }] }, res) => res.end(String(size), () => path && rm(path, () => {}))
    return createServer(express().post('/', multer(storage === 'disk' ? { dest: tmpdir() } : {}).any(), answer))
  },
  /** At the defaults, with the costliest thing that a handler does next. */
  async nest() {
    const { collect, nest } = await import('formtap')
    return createServer((req, res) =>
      collect(req, { multipart: true })
        .then(nest)
        .then(
          () => res.end('read'),
          (error) => res.end(error.code),
        ),
    )
  },
  async streams() {
    const { fields } = await import('formtap')
    return createServer(async (req, res) => {
      for await (const { stream } of fields(req, { stream: ['photo'] })) for await (const _ of stream ?? []);
      res.end('read')
    })
  },
  /** Keeps every body, as handlers that wait for a database would. */
  async 'held-multer'() {
    const { default: express } = await import('express')
    const { default: multer } = await import('formtap/multer')
    const bodies = []
    return createServer(express().post('/', multer().none(), (req, res) => res.end(bodies.push(req.body) && 'read')))
  },
  async collect() {
    const { collect } = await import('formtap')
    return createServer(async (req, res) => {
      const form = await collect(req, { limits: { bodyBytes: LIMIT, fields: Infinity } })
      res.end(form.get('rows[0][sku]') ?? String(form.get('file').length))
    })
  },
  drain: () => createServer(async (req, res) => res.end(await finished(req.resume()))),
  async upload(path, base64) {
    const { decodeBase64, fields } = await import('formtap')
    return createServer(async (req, res) => {
      for await (const { stream } of fields(req, { stream: true, limits: { bodyBytes: Infinity } })) {
        await pipeline(base64 === 'true' ? decodeBase64(stream) : stream, createWriteStream(path))
      }
      res.end()
    })
  },
}

const server = await SERVERS[kind](...args)
await once(server.listen(0, '127.0.0.1'), 'listening')
let stopWatching
process
  .on('disconnect', () => process.exit())
  .on('message', () => {
    process.send({ stall: stopWatching?.(), peak: peakMiB() })
    stopWatching = watchStalls()
  })
process.send(server.address().port)
