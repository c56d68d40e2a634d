// Headers as senders really write them, and compression.
import { randomBytes } from 'node:crypto'
import { PassThrough } from 'node:stream'
import zlib from 'node:zlib'
import { collect, fields } from 'formtap'
import { describe, expect, test, vi } from 'vitest'
import { brotliWindow, withBrotliWindow } from '../src/http/brotli-window.ts'
import { cutInto, FORM, gather } from './support/tools.js'

const TYPE = FORM['content-type']
const read = (chunks, headers, options) => gather(fields(chunks, { headers: { ...FORM, ...headers }, ...options }))
const coded = (coding) => ({ 'content-encoding': coding })
const refusal = (code) => ({ error: { code: `ERR_FORM_${code}` } })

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

  test('up to three codings are undone, the last first', async () => {
    const body = zlib.brotliCompressSync(zlib.gzipSync(zlib.deflateSync('a=1')))
    for (const chunks of [[body], cutInto(body, [1])])
      expect(await read(chunks, coded('deflate, x-gzip, identity, br'))).toEqual({ fields: [['a', '1']] })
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

describe.each([
  ['gzip', zlib.gzipSync],
  [
    'br',
    (text) =>
      zlib.brotliCompressSync(text, {
        params: { [zlib.constants.BROTLI_PARAM_LGWIN]: 24, [zlib.constants.BROTLI_PARAM_QUALITY]: 4 },
      }),
  ],
])('%s', (coding, compress) => {
  const blank = (size) => 'a='.padEnd(size, 'x')
  const everyWay = (body, options) =>
    Promise.all(
      [[body], cutInto(body, [7]), cutInto(body, [5000])].map((chunks) => read(chunks, coded(coding), options)),
    )

  test('any body may inflate to 100 KiB, and a bomb no further', async () => {
    for (const { error } of await everyWay(compress(blank(100 * 1024)))) expect(error).toBeUndefined()
    for (const { error } of await everyWay(compress(blank(100 * 1024 + 1))))
      expect(error).toMatchObject({ code: 'ERR_FORM_BODY_TOO_LARGE', offset: 100 * 1024 })
    const bomb = compress(blank(2 ** 25))
    await expect(collect([bomb], { headers: { ...FORM, ...coded(coding) } })).rejects.toMatchObject({
      option: 'limits.inflateRatio',
      offset: Math.max(100 * 1024, 128 * bomb.length),
    })
  })

  test('the ratio is that of the whole body, and can be lifted', async () => {
    const text = `${blank(1e6)}&b=${randomBytes(20_000).toString('hex')}`
    const body = compress(text)
    const ratio = Math.ceil(text.length / body.length)
    for (const { fields } of await everyWay(body, { limits: { inflateRatio: ratio } })) expect(fields).toHaveLength(2)
    for (const { error } of await everyWay(body, { limits: { inflateRatio: ratio - 1 } }))
      expect(error.offset).toBe((ratio - 1) * body.length)
    expect(
      (await read([compress(blank(1e6))], coded(coding), { limits: { inflateRatio: Infinity } })).error,
    ).toBeUndefined()
  })

  test('a source may reuse its buffer', async () => {
    const body = compress(`a=${'0123456789abcdef'.repeat(10)}`)
    function* reusing() {
      const buffer = Buffer.alloc(1)
      for (const byte of body) yield buffer.fill(byte)
    }
    expect((await read(reusing(), coded(coding))).fields[0][1]).toHaveLength(160)
  })

  test('a cut is an error, of the message if its length shows it', async () => {
    const body = compress('amount=1000')
    const cut = [body.subarray(0, -2)]
    expect(await read(cut, coded(coding))).toMatchObject(refusal('INVALID_COMPRESSION'))
    expect(await read(cut, { ...coded(coding), 'content-length': body.length })).toMatchObject(refusal('ABORTED'))
    expect(await read([], coded(coding))).toEqual({ fields: [] })
  })

  test('a fault within the first bodyBytes on the wire comes before that limit', async () => {
    const body = compress(`a&b&c=${randomBytes(9000).toString('hex')}`)
    for (const { error } of await everyWay(body, { limits: { fields: 1, bodyBytes: body.length - 1 } }))
      expect(error.code).toBe('ERR_FORM_TOO_MANY_FIELDS')
  })

  test('inflate: false refuses it', async () => {
    expect(await read([compress('a')], coded(coding), { inflate: false })).toMatchObject(
      refusal('UNSUPPORTED_ENCODING'),
    )
  })
})

test('a bomb inside another coding is held to the bytes on the wire', async () => {
  const nothing = Buffer.concat(Array(50_000).fill(zlib.gzipSync('')))
  expect(await read([zlib.gzipSync(nothing)], coded('gzip, gzip'))).toMatchObject(refusal('BODY_TOO_LARGE'))
})

test("a brotli window is narrowed to what may be inflated, and still gives the body's bytes", () => {
  const text = `${randomBytes(100_000).toString('hex')} the dictionary's words `.repeat(2)
  const wide = zlib.brotliCompressSync(text, { params: { [zlib.constants.BROTLI_PARAM_LGWIN]: 24 } })
  const narrow = withBrotliWindow(wide, text.length)
  expect([brotliWindow(wide), brotliWindow(narrow)]).toEqual([2 ** 24, 2 ** 19])
  expect(String(zlib.brotliDecompressSync(narrow)) === text).toBe(true)
})

test('a coding is not offered where the runtime takes a cut for an end', async () => {
  vi.resetModules()
  const { createGunzip } = zlib
  const lax = vi
    .spyOn(zlib, 'createGunzip')
    .mockImplementation(() => createGunzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH }))
  const fresh = await import('formtap')
  const reading = fresh.collect([zlib.gzipSync('a=1')], { headers: { ...FORM, ...coded('gzip') } })
  await expect(reading).rejects.toMatchObject({ code: 'ERR_FORM_UNSUPPORTED_ENCODING' })
  lax.mockRestore()
})
