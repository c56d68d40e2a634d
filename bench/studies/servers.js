import assert from 'node:assert/strict'
import net from 'node:net'
import { prepare } from '../bodies/index.js'
import { makeBody, SHAPES } from '../bodies/usual.js'
import { table, times, whole } from '../markdown.js'
import { startProbe } from '../probe.js'
import { median } from '../statistics.js'

const CONNECTIONS = 4
const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

export async function startServer(...args) {
  const { child, answer } = startProbe('server', args)
  const port = await answer()
  const report = () => child.send('report') && answer()
  return { port, report, stop: () => child.kill() }
}

/** A request as it goes on the wire, and how a right answer ends. */
function toRequest({ bytes, headers }, proof) {
  const head = `POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: ${headers['content-type']}\r\ncontent-length: ${bytes.length}\r\n\r\n`
  return { wire: Buffer.concat([Buffer.from(head), bytes]), proof }
}

function formRequest(body) {
  const [[key, value]] = body.pairs
  return toRequest({ headers: FORM, ...body }, key === 'file' ? String(value.length) : value)
}

function uploadRequest(shape) {
  const body = prepare(shape, 'as it is')
  return toRequest(body, String(body.parts.at(-1)[1].length))
}

/** Sends the request over one connection, again and again until the deadline, and counts the answers. */
async function repeat(port, { wire, proof }, deadline) {
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true })
  let answers = 0
  socket.write(wire)
  for await (const answer of socket) {
    assert(String(answer).endsWith(`\r\n\r\n${proof}`), `A wrong answer: ${answer}`)
    answers++
    if (performance.now() >= deadline) break
    socket.write(wire)
  }
  return answers
}

async function rate({ port }, request, ms) {
  const start = performance.now()
  const counts = await Promise.all(Array.from({ length: CONNECTIONS }, () => repeat(port, request, start + ms)))
  return counts.reduce((sum, count) => sum + count) / ((performance.now() - start) / 1000)
}

/** Requests a second of two servers, which take turns. */
async function duel(pair, request) {
  const samples = [[], []]
  // Code that runs once a request needs tens of thousands of them before V8 has compiled it all.
  for (const server of pair) await rate(server, request, request.wire.length > 1e5 ? 1000 : 4000)
  for (let round = 0; round < 21; round++) {
    for (const at of round % 2 ? [1, 0] : [0, 1]) samples[at].push(await rate(pair[at], request, 150))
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
