// One client interface for HTTP/1.1 and HTTP/2, low enough to break a request off in each way that there is.
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import { Duplex } from 'node:stream'
import { onTestFinished } from 'vitest'
import { deferred } from './servers.js'

async function connect(port) {
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {})
  onTestFinished(() => socket.destroy())
  await once(socket, 'connect')
  return socket
}

async function connectHttp1(port) {
  const socket = await connect(port)
  const answers = []
  socket.on('data', (bytes) => {
    for (const [head, status] of String(bytes).matchAll(/HTTP\/1\.1 (\d+).*?\r\n\r\n/gs)) {
      // Node follows an early answer with a 400 of its own, if the body is then cut.
      answers.shift()?.resolve({ status: Number(status), closes: /connection: close/i.test(head) })
    }
  })
  const write = (bytes) => new Promise((resolve) => socket.write(bytes, resolve))
  return (path, headers) => {
    const chunked = headers['content-length'] === undefined
    const all = { host: 'localhost', ...headers, ...(chunked && { 'transfer-encoding': 'chunked' }) }
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`)
    const answer = deferred()
    answers.push(answer)
    socket.write(`POST ${path} HTTP/1.1\r\n${lines.join('')}\r\n`)
    return {
      answer,
      write: (text) => write(chunked ? `${text.length.toString(16)}\r\n${text}\r\n` : text),
      end: () => write(chunked ? '0\r\n\r\n' : ''),
      cut: () => socket.end(),
      reset: () => socket.resetAndDestroy(),
    }
  }
}

async function connectHttp2(port) {
  const socket = await connect(port)
  // Behind a wrapper, Node leaves the socket to us, so that a frame of our own can go between its frames.
  const createConnection = () => Duplex.from({ readable: socket, writable: socket })
  const session = http2.connect(`http://127.0.0.1:${port}`, { createConnection }).on('error', () => {})
  onTestFinished(() => session.destroy())
  await once(session, 'remoteSettings')
  return (path, headers) => {
    const stream = session.request({ ':method': 'POST', ':path': path, ...headers }).on('error', () => {})
    const answer = deferred()
    const closed = new Promise((resolve) => stream.on('close', resolve))
    stream.on('response', (head) => answer.resolve({ status: head[':status'], closes: false })).resume()
    const resetWith = (code) => socket.write(Buffer.of(0, 0, 4, 3, 0, 0, 0, 0, stream.id, 0, 0, 0, code))
    return {
      answer,
      write: (text) => Promise.race([closed, new Promise((resolve) => stream.write(text, resolve))]),
      // A stream that stays open counts against the session's limit.
      end: () => stream.end() && closed,
      cut: () => resetWith(http2.constants.NGHTTP2_NO_ERROR),
      reset: () => resetWith(http2.constants.NGHTTP2_CANCEL),
    }
  }
}

/** `connect(port)` gives a function that starts a request on that one connection. */
export const PROTOCOLS = {
  'HTTP/1.1': { createServer: http.createServer, connect: connectHttp1, declaresLength: true },
  'HTTP/1.1, chunked': { createServer: http.createServer, connect: connectHttp1 },
  'HTTP/2': { createServer: http2.createServer, connect: connectHttp2 },
}
