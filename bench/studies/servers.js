import assert from 'node:assert/strict'
import net from 'node:net'
import { makeBody, SHAPES } from '../bodies/usual.js'
import { table, times, verdict, whole } from '../markdown.js'
import { startProbe } from '../probe.js'
import { median } from '../statistics.js'

const CONNECTIONS = 4

export async function startServer(...args) {
  const { child, answer } = startProbe('server', args)
  const port = await answer()
  const report = () => child.send('report') && answer()
  return { port, report, stop: () => child.kill() }
}

/** A request as it goes on the wire, and how a right answer ends. */
function prepare({ bytes, pairs: [[key, value]] }) {
  const head = `POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/x-www-form-urlencoded\r\ncontent-length: ${bytes.length}\r\n\r\n`
  return {
    wire: Buffer.concat([Buffer.from(head), bytes]),
    proof: key === 'file' ? String(value.length) : value,
  }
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

export async function servers() {
  const login = 'user=reader42&password=correct+horse+battery%21&remember=on&next=%2Faccount%2Forders&token=9f2c41d7ab'
  const forms = {
    '1 MB grid': prepare(makeBody(SHAPES.grid, 1e6)),
    '100 B login': prepare({ bytes: Buffer.from(login), pairs: [['user', 'reader42']] }),
  }
  const rows = []
  for (const [label, target, framework, peer, extended] of [
    ['Express 5, `extended: true`', 3, 'express', 'body-parser', true],
    ['Express 5, `extended: false`', 3, 'express', 'body-parser', false],
    ['Fastify 5', 1.5, 'fastify', '@fastify/formbody'],
  ]) {
    const pair = [await startServer(framework, 'formtap', extended), await startServer(framework, peer, extended)]
    for (const [name, request] of Object.entries(forms)) {
      const samples = [[], []]
      // Code that runs once a request needs tens of thousands of them before V8 has compiled it all.
      for (const server of pair) await rate(server, request, name === '1 MB grid' ? 1500 : 6000)
      for (let round = 0; round < 15; round++) {
        for (const at of round % 2 ? [1, 0] : [0, 1]) samples[at].push(await rate(pair[at], request, 250))
      }
      const [ours, theirs] = samples.map(median)
      const aim = name === '1 MB grid' ? target : 1
      rows.push([
        label,
        name,
        whole(ours),
        whole(theirs),
        times(ours / theirs),
        `${aim}x, ${verdict(ours / theirs >= aim)}`,
      ])
    }
    for (const server of pair) server.stop()
  }
  return table(['server', 'form', 'formtap, requests/s', 'body-parser or @fastify/formbody', 'ratio', 'target'], rows)
}

export async function stalls() {
  const rows = []
  for (const shape of ['grid', 'base64']) {
    const request = prepare(makeBody(SHAPES[shape], 2 ** 25))
    const longest = []
    for (const args of [['collect'], ['express', 'formtap', false], ['express', 'body-parser', false]]) {
      const server = await startServer(...args)
      const samples = []
      for (let round = 0; round < 3; round++) {
        await server.report()
        await repeat(server.port, request, 0)
        samples.push((await server.report()).stall)
      }
      server.stop()
      longest.push(median(samples))
    }
    const share = longest[0] / longest[2]
    rows.push([shape, ...longest.map(whole), `${(100 * share).toFixed(1)}%`, `10%, ${verdict(share <= 0.1)}`])
  }
  return table(
    ['32 MiB body', '`collect`, ms', '`formtap/express`', 'body-parser', '`collect` over body-parser', 'target'],
    rows,
  )
}
