// The requests that people test and deploy on, which have no socket behind them.
import { IncomingMessage } from 'node:http'
import { Socket } from 'node:net'
import express5 from 'express'
import express4 from 'express4'
import { collect } from 'formtap'
import { urlencoded } from 'formtap/express'
import inject from 'light-my-request'
import { createRequest, createResponse } from 'node-mocks-http'
import serverless from 'serverless-http'
import supertest from 'supertest'
import { describe, expect, test } from 'vitest'
import { FORM } from './support/tools.js'

describe.each([
  ['Express 4', express4],
  ['Express 5', express5],
])('%s', (_name, express) => {
  const app = () =>
    express()
      .use(express.json(), urlencoded(), (req, res) => res.json(req.body))
      .use((error, _req, res, _next) => res.status(error.status).json(error.type))

  test.each([3, 90_000])('reads %i bytes under supertest and serverless-http', async (size) => {
    const body = 'a='.padEnd(size, 'x')
    const expected = JSON.stringify({ a: body.slice(2) })
    expect((await supertest(app()).post('/').type('form').send(body)).text).toBe(expected)
    for (const sent of [{ body }, { body: btoa(body), isBase64Encoded: true }]) {
      const event = { httpMethod: 'POST', path: '/', headers: FORM, requestContext: { identity: {} }, ...sent }
      expect((await serverless(app())(event, {})).body).toBe(expected)
    }
  })

  // Last, since light-my-request changes the prototype of every Express request.
  test.each([3, 90_000])('reads %i bytes under light-my-request, and no fewer than were declared', async (size) => {
    const payload = 'a='.padEnd(size, 'x')
    const send = (headers) => inject(app(), { method: 'POST', url: '/', headers, payload })
    expect((await send(FORM)).json()).toEqual({ a: payload.slice(2) })
    expect((await send({ ...FORM, 'content-length': size + 1 })).json()).toBe('request.aborted')
  })
})

const mock = (options) => createRequest({ method: 'POST', headers: FORM, ...options })
const handMade = (body) => Object.assign(new IncomingMessage(new Socket()), { method: 'POST', headers: FORM, body })

const throughExpress = (req) =>
  new Promise((resolve, reject) =>
    urlencoded()(req, createResponse(), (error) => (error ? reject(error) : resolve(req.body))),
  )

describe.each([
  ['collect', async (req) => ({ ...(await collect(req)).toObject() })],
  ['the Express adapter', throughExpress],
])('%s', (name, read) => {
  test("takes what a mock's send gives", async () => {
    for (const headers of [FORM, { ...FORM, 'content-length': '3' }]) {
      const req = mock({ headers })
      const reading = read(req)
      req.send('a=1')
      expect(await reading).toEqual({ a: '1' })
    }
  })

  test('takes a body that is set beforehand as text or bytes', async () => {
    for (const body of ['a=1', Buffer.from('a=1')])
      for (const req of [mock({ body }), handMade(body)]) expect(await read(req)).toEqual({ a: '1' })
  })

  test('does not wait for a body that is set as an object, or for one that a GET lacks', async () => {
    for (const req of [mock({ body: { a: '1' } }), handMade({ a: '1' })]) {
      if (name === 'collect') await expect(read(req)).rejects.toMatchObject({ code: 'ERR_FORM_BODY_CONSUMED' })
      else expect(await read(req)).toEqual({ a: '1' })
    }
    expect(await read(createRequest())).toEqual({})
  })
})
