// The streams of other libraries, where they differ from Node's. The promises table has the rest.
import { once } from 'node:events'
import { collect, encode, encodeMultipart, encodeStream, FormParser } from 'formtap'
import { Minipass } from 'minipass'
import stream2 from 'readable-stream2'
import stream3 from 'readable-stream3'
import streamx from 'streamx'
import { describe, expect, test } from 'vitest'
import { FORM, readAll, settle } from '../support/tools.js'

describe.each([
  ['readable-stream 2', stream2.PassThrough],
  ['readable-stream 3', stream3.PassThrough],
  ['minipass', Minipass],
  ['streamx', streamx.PassThrough],
])('%s', (_name, Stream) => {
  function holding(text) {
    const stream = new Stream()
    stream.write(Buffer.from(text))
    return stream
  }

  function whole(text) {
    const stream = holding(text)
    stream.end()
    return stream
  }

  test('can be a value of the encoders', async () => {
    expect(String(await readAll(encodeStream({ a: whole('x y') })))).toBe('a=x+y')
    expect(String(await readAll(encodeStream({ a: { b: whole('1') } }, { nested: true })))).toBe('a%5Bb%5D=1')
    const { body, type } = encodeMultipart([{ key: 'a', stream: whole('x y') }])
    expect((await collect(body, { multipart: true, headers: { 'content-type': type } })).get('a')).toBe('x y')
  })

  test('fails its reader when it is destroyed without an error', async () => {
    const streams = [holding('amount=10'), holding('10')]
    const readings = [collect(streams[0], { headers: FORM }), readAll(encodeStream({ amount: streams[1] }))]
    const outcomes = Promise.allSettled(readings)
    await settle()
    for (const stream of streams) stream.destroy()
    expect(await outcomes).toMatchObject([{ reason: { code: 'ERR_FORM_ABORTED' } }, { status: 'rejected' }])
  })

  test('can be piped to a parser that refuses its headers', async () => {
    const parser = new FormParser({ headers: { 'content-type': 'text/plain' } })
    const failed = once(parser, 'error')
    whole('a=1')
      .on('error', () => {})
      .pipe(parser)
    expect((await failed)[0].code).toBe('ERR_FORM_UNSUPPORTED_TYPE')
    await settle()
  })
})

test('an object that has some names of a stream is no stream', () => {
  expect(encode({ plan: { on() {}, pause() {}, toJSON: () => 7 } })).toBe('plan=7')
  expect(encode({ player: { on: '1', pause: '2' } }, { nested: true })).toBe('player%5Bon%5D=1&player%5Bpause%5D=2')
})
