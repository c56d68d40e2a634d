import { once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import { onTestFinished } from 'vitest'
import { FORM, readAll } from './tools.js'

/** Starts a server on loopback for the current test, and gives its port. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.closeAllConnections?.()
    server.close()
  })
  return server.address().port
}

export const serve = (handler) => listen(http.createServer(handler))

/** An array as the body is sent in chunks, without a Content-Length. */
export async function post(port, body, { headers, ...options } = {}) {
  const all = Object.entries({ ...FORM, ...headers }).filter(([, value]) => value !== undefined)
  const request = http.request({
    host: '127.0.0.1',
    port,
    method: 'POST',
    headers: Object.fromEntries(all),
    ...options,
  })
  if (Array.isArray(body)) for (const chunk of body) request.write(chunk)
  request.end(Array.isArray(body) ? undefined : body)
  const [response] = await once(request, 'response')
  const text = String(await readAll(response))
  if (!request.writableFinished) await once(request, 'finish')
  return { status: response.statusCode, body: text && JSON.parse(text), reused: request.reusedSocket }
}

/** A socket that has sent the head of a request. */
export function startPost(port, length, extra = '') {
  const socket = net.connect(port, '127.0.0.1').on('error', () => {})
  const framing = length === undefined ? 'transfer-encoding: chunked' : `content-length: ${length}`
  socket.write(
    `POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: ${FORM['content-type']}\r\n${framing}\r\n${extra}\r\n`,
  )
  onTestFinished(() => socket.destroy())
  return socket
}

export function deferred() {
  let resolve
  const promise = new Promise((settle) => {
    resolve = settle
  })
  return Object.assign(promise, { resolve })
}
