// Forms in what a client receives and sends.
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { collect, decodeBase64, encodeBase64, encodeStream, fields } from 'formtap'
import { describe, expect, test } from 'vitest'
import { READERS } from '../support/answering.js'
import { deferred, serve } from '../support/servers.js'
import { FORM, readAll } from '../support/tools.js'

test('leaving the loop closes a response', async () => {
  const port = await serve((_req, res) => res.writeHead(200, FORM).write('a=1&'))
  const [response] = await once(http.get({ host: '127.0.0.1', port }), 'response')
  for await (const _ of fields(response)) break
  expect(response.destroyed).toBe(true)
})

describe.each(Object.entries(READERS))('%s, of a response that runs until its connection closes,', (_name, read) => {
  test.each([
    ['end', undefined, ['a', '1', 'amount', '10']],
    ['resetAndDestroy', 'ERR_FORM_ABORTED', ['a', '1']],
  ])('tells how that closed: %s', async (close, code, most) => {
    const arrived = deferred()
    const port = await serve(({ socket }) => {
      socket.write(`HTTP/1.1 200 OK\r\ncontent-type: ${FORM['content-type']}\r\n\r\na=1&amount=10`)
      arrived.resolve(socket)
    })
    const request = http.get(`http://127.0.0.1:${port}`).on('error', () => {})
    const [[response], socket] = await Promise.all([once(request, 'response'), arrived])
    const seen = []
    const reading = read(response, {}, seen).catch((error) => error.code)
    socket[close]()
    expect(await reading).toBe(code)
    expect(seen.flat()).toEqual(code ? most.slice(0, 2 * seen.length) : most)
  })
})

test('a response that Node received is a source too', async () => {
  const port = await serve((_req, res) => res.writeHead(200, FORM).end('token=a%2Bb'))
  const [response] = await once(http.get({ host: '127.0.0.1', port }), 'response')
  expect((await collect(response)).get('token')).toBe('a+b')
})

test.each([false, true])('a file goes through fetch unchanged (as base64: %s)', async (base64) => {
  const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')
  const port = await serve(async (req, res) => {
    for await (const { stream } of fields(req, { stream: ['file'] })) {
      if (stream) res.end(digest(await readAll(base64 ? decodeBase64(stream) : stream)))
    }
  })
  const file = randomBytes(3_000_000)
  const body = encodeStream({ title: 'x', file: base64 ? encodeBase64(file) : new Blob([file]) })
  const response = await fetch(`http://127.0.0.1:${port}`, {
    method: 'POST',
    headers: FORM,
    body,
    duplex: 'half',
  })
  expect(await response.text()).toBe(digest(file))
})
