import { prepare } from '../bodies/index.js'
import { makeBody, SHAPES } from '../bodies/usual.js'
import { load, repeat, serve, toRequest } from '../client.js'
import { table, times, whole } from '../markdown.js'
import { median } from '../statistics.js'

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

export const startServer = (...args) => serve('server', args)

function formRequest(body) {
  const [[key, value]] = body.pairs
  return toRequest({ headers: FORM, ...body }, key === 'file' ? String(value.length) : value)
}

function uploadRequest(shape) {
  const body = prepare(shape, 'as it is')
  return toRequest(body, String(body.parts.at(-1)[1].length))
}

async function rate(server, request, ms) {
  const start = performance.now()
  return (await load(server, request, ms)) / ((performance.now() - start) / 1000)
}

/** Requests a second of two servers, which take turns. */
async function duel(pair, request) {
  const samples = [[], []]
  // Code that runs once a request needs tens of thousands of them before V8 has compiled it all.
  for (const server of pair) await rate(server, request, request.wire.length > 1e5 ? 300 : 3000)
  for (let round = 0; round < 9; round++) {
    for (const at of round % 2 ? [1, 0] : [0, 1]) samples[at].push(await rate(pair[at], request, 80))
  }
  return samples.map(median)
}

export async function servers() {
  const forms = [formRequest(prepare('login', 'as it is')), formRequest(makeBody(SHAPES.grid, 1e6))]
  const uploads = [uploadRequest('form with a file'), uploadRequest('binary file')]
  const rows = []
  for (const [label, kind, peer, option, requests] of [
    ['`req.pipe(new FormParser())`, against busboy', 'pipe', 'busboy', undefined, forms],
    ['Express 5, against body-parser', 'express', 'body-parser', false, forms],
    ['The same, with `extended: true`', 'express', 'body-parser', true, forms],
    ['Fastify 5, against @fastify/formbody', 'fastify', '@fastify/formbody', undefined, forms],
    ['Express 5, against multer, to memory', 'multer', 'multer', 'memory', uploads],
    ['The same, to disk', 'multer', 'multer', 'disk', uploads],
  ]) {
    const pair = [await startServer(kind, 'formtap', option), await startServer(kind, peer, option)]
    rows.push([label])
    for (const request of requests) {
      const [ours, theirs] = await duel(pair, request)
      rows.at(-1).push(`${times(ours / theirs)} (${whole(ours)})`)
    }
    for (const server of pair) server.stop()
  }
  return table(['server: ratio (requests a second)', 'login form, or 2 KB file', '1 MB grid, or 16 MB file'], rows)
}

export async function stalls() {
  const rows = []
  for (const shape of ['grid', 'base64']) {
    const request = formRequest(makeBody(SHAPES[shape], 2 ** 25))
    rows.push([shape])
    for (const args of [
      ['collect'],
      ['express', 'formtap', true],
      ['express', 'formtap', false],
      ['fastify', 'formtap'],
      ['express', 'body-parser', false],
    ]) {
      const server = await startServer(...args)
      const samples = []
      for (let round = 0; round < 3; round++) {
        await server.report()
        await repeat(server.port, request, 0)
        samples.push((await server.report()).stall)
      }
      server.stop()
      rows.at(-1).push(whole(median(samples)))
    }
  }
  return table(
    ['longest stall on 32 MiB, ms', '`collect`', 'Express, extended', 'Express, flat', 'Fastify', 'body-parser, flat'],
    rows,
  )
}
