import { createHmac } from 'node:crypto'
import { PassThrough } from 'node:stream'
import zlib from 'node:zlib'
import { collect, fields } from 'formtap'
import { describe, expect, test } from 'vitest'
import { answering, encoded, READERS, refusal, typed } from '../support/answering.js'
import { post, serve } from '../support/servers.js'
import { FORM, gather, readAll, settle } from '../support/tools.js'

const TYPE = FORM['content-type']
const read = (chunks, headers, options) => gather(fields(chunks, { headers: { ...FORM, ...headers }, ...options }))
const coded = (coding) => ({ 'content-encoding': coding })

describe('senders', () => {
  test.each([
    [coded('utf8'), '%C3%A9'],
    [coded('NONE'), '%C3%A9'],
    [coded(' , identity,'), '%C3%A9'],
    [coded('Cp1252'), '%E9'],
    [{ ...coded('utf-8'), 'content-type': `${TYPE}; charset=latin1` }, '%E9'],
    [{ 'content-type': `${TYPE},${TYPE.toUpperCase()}; charset=latin1` }, '%E9'],
    [{ 'content-type': [`${TYPE}; charset=ISO-8859-1`, `${TYPE}; charset=latin1`, TYPE] }, '%E9'],
    [{ 'content-type': `${TYPE}; note=a,b` }, '%C3%A9'],
  ])('%j is read', async (headers, sent) => {
    expect(await read([`n=${sent}`], headers)).toEqual({ fields: [['n', 'é']] })
  })

  test.each([
    [coded('binary'), 'UNSUPPORTED_ENCODING'],
    [coded('utf-8, latin1'), 'UNSUPPORTED_ENCODING'],
    [coded('gzip, gzip, gzip, gzip'), 'UNSUPPORTED_ENCODING'],
    [{ 'content-type': `${TYPE}, text/plain` }, 'UNSUPPORTED_TYPE'],
    [{ 'content-type': `${TYPE}; charset=utf-8, ${TYPE}; charset=gbk` }, 'UNSUPPORTED_TYPE'],
    [{ 'content-type': 'multipart/form-data; boundary=a, multipart/form-data; boundary=b' }, 'UNSUPPORTED_TYPE'],
    [{ 'content-type': `${TYPE}; charset=cp437` }, 'UNSUPPORTED_CHARSET'],
    [{ 'content-type': 'text/plain' }, 'UNSUPPORTED_TYPE'],
  ])('%j is refused, with a pointer to the headers option', async (headers, code) => {
    await expect(collect(['a=1'], { headers: { ...FORM, ...headers }, multipart: true })).rejects.toMatchObject({
      code: `ERR_FORM_${code}`,
      option: 'headers',
      message: expect.stringContaining('the headers option'),
    })
  })

  test.each([
    ['MS949', '%B0%A1', '가'],
    ['windows-932', '%83A', 'ア'],
    ['x-mswin-936', '%B2%E8', '茶'],
    ['EUC_CN', '%B2%E8', '茶'],
    ['x-windows-950', '%AF%F9', '茶'],
    ['MS874', '%A1', 'ก'],
    ['EUC_JP', '%A5%A2', 'ア'],
    ['ISO8859_15', '%A4', '€'],
    ['8859_1', '%E9', 'é'],
    ['latin-1', '%E9', 'é'],
    ['KOI8_R', '%C1', 'а'],
    ['MacRoman', '%8E', 'é'],
    ['cp65001', '%C3%A9', 'é'],
  ])('the charset %s is known', async (label, sent, text) => {
    expect((await read([`n=${sent}`], { 'content-type': `${TYPE}; charset=${label}` })).fields).toEqual([['n', text]])
  })

  test('a request whose encoding is set is read only if that is UTF-8', async () => {
    const request = (encoding) => Object.assign(new PassThrough({ encoding }), { headers: FORM }).end('n=é')
    expect((await collect(request('utf-8'))).get('n')).toBe('é')
    await expect(collect(request('latin1'))).rejects.toThrow(/setEncoding/)
  })

  test('a request whose encoding is set cannot give files', async () => {
    const headers = { 'content-type': 'multipart/form-data; boundary=b' }
    const request = Object.assign(new PassThrough({ encoding: 'utf8' }), { headers })
    await expect(collect(request, { multipart: true })).rejects.toThrow(/setEncoding/)
  })
})

describe.each(Object.entries(READERS))('%s', (_name, reader) => {
  test('reads the charset from the header', async () => {
    const port = await serve(answering(reader))
    expect((await post(port, 'n=Zo%C3%AB', typed('; Charset="UTF8"'))).body).toEqual({ n: 'Zoë' })
    expect((await post(port, 'n=%B2%E8', typed(';v=1; charset=GBK'))).body).toEqual({ n: '茶' })
    expect(await post(port, 'n=1', typed('; charset=utf-16'))).toMatchObject(refusal(415, 'UNSUPPORTED_CHARSET'))
    const { status, body } = await post(port, 'n=Jos%E9')
    expect([status, body.message]).toEqual([400, expect.stringMatching(/"n".*charset option/)])
  })

  test('takes a request without a body for an empty form, and refuses other types', async () => {
    const port = await serve(answering(reader))
    const untyped = { 'content-type': undefined }
    expect((await post(port, undefined, { method: 'GET', headers: untyped })).body).toEqual({})
    expect((await post(port, '', { headers: { 'content-type': 'text/plain' } })).body).toEqual({})
    expect(await post(port, 'a=1', { headers: untyped })).toMatchObject(refusal(415, 'UNSUPPORTED_TYPE'))
    expect(await post(port, ['a=1'], { headers: untyped })).toMatchObject(refusal(415, 'UNSUPPORTED_TYPE'))
  })

  test('leaves a multipart body whole for another parser', async () => {
    const port = await serve(async (req, res) => {
      await reader(req, {}, []).catch(() => {})
      await settle()
      res.end(JSON.stringify((await readAll(req)).length))
    })
    for (const size of [10, 1e6]) {
      expect((await post(port, Buffer.alloc(size), { headers: { 'content-type': 'multipart/form-data' } })).body).toBe(
        size,
      )
    }
  })

  test('says at once that the body has been read', async () => {
    const port = await serve(async (req, res) => answering(reader)(req, res, await readAll(req)))
    const answer = await post(port, 'a=1')
    expect(answer).toMatchObject(refusal(500, 'BODY_CONSUMED'))
    expect(answer.body.message).toContain('req.rawBody')
  })

  test('shows onBytes what the sender signed', async () => {
    const hmac = createHmac('sha256', 'key')
    const port = await serve(answering(reader, { onBytes: (chunk) => hmac.update(chunk) }))
    expect((await post(port, zlib.gzipSync('t=a+b&u=%7e'), encoded('gzip'))).body).toEqual({
      t: 'a b',
      u: '~',
    })
    expect(hmac.digest('hex')).toBe(createHmac('sha256', 'key').update('t=a+b&u=%7e').digest('hex'))
  })
})

test('charsetField beats the header, which beats the option', async () => {
  const port = await serve(answering(READERS.collect, { charsetField: 'charset', charset: 'koi8-r' }))
  expect((await post(port, 'n=Zo%EB&charset=windows-1252', typed('; charset=utf-8'))).body.n).toBe('Zoë')
  expect((await post(port, 'n=%EB', typed('; charset=windows-1251'))).body.n).toBe('л')
  expect((await post(port, 'n=%EB')).body.n).toBe('К')
})

test('a piped request brings its own headers, and shows that it has no body', async () => {
  const port = await serve(answering((req, _options, seen) => READERS.FormParser(req, { headers: undefined }, seen)))
  expect((await post(port, zlib.gzipSync('a=1'), encoded('gzip'))).body).toEqual({ a: '1' })
  expect(
    (await post(port, undefined, { method: 'GET', headers: { 'content-type': 'application/json' } })).body,
  ).toEqual({})
})
