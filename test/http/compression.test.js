// Compressed bodies: their codings, their faults, and what they may inflate to.
import { randomBytes } from 'node:crypto'
import zlib from 'node:zlib'
import { collect, fields } from 'formtap'
import { describe, expect, test, vi } from 'vitest'
import { brotliWindow, withBrotliWindow } from '../../src/http/brotli-window.ts'
import { answering, encoded, READERS, refusal as refusedAnswer } from '../support/answering.js'
import { post, serve } from '../support/servers.js'
import { cutInto, FORM, gather } from '../support/tools.js'

const read = (chunks, headers, options) => gather(fields(chunks, { headers: { ...FORM, ...headers }, ...options }))
const coded = (coding) => ({ 'content-encoding': coding })
const refusal = (code) => ({ error: { code: `ERR_FORM_${code}` } })

describe.each(Object.entries(READERS))('%s', (_name, reader) => {
  test('undoes compression, and refuses what is cut, corrupt or unknown', async () => {
    const port = await serve(answering(reader))
    const gzip = zlib.gzipSync('a=1&b=2')
    const good = {
      GZIP: gzip,
      'x-gzip': gzip,
      deflate: zlib.deflateSync('a=1&b=2'),
      br: zlib.brotliCompressSync('a=1&b=2'),
      identity: 'a=1&b=2',
    }
    for (const [coding, body] of Object.entries(good))
      expect((await post(port, body, encoded(coding))).body).toEqual({ a: '1', b: '2' })
    expect((await post(port, [zlib.gzipSync('a=1&b'), zlib.gzipSync('=2')], encoded('gzip'))).body).toEqual({
      a: '1',
      b: '2',
    })
    const flipped = Buffer.from(gzip).fill(0, gzip.length - 8, gzip.length - 4)
    for (const bad of [gzip.subarray(0, -3), flipped, 'a=1&b=2', [gzip, 'c=3']]) {
      expect(await post(port, bad, encoded('gzip'))).toMatchObject(refusedAnswer(400, 'INVALID_COMPRESSION'))
    }
    expect(await post(port, [good.deflate, 'c=3'], encoded('deflate'))).toMatchObject(
      refusedAnswer(400, 'INVALID_COMPRESSION'),
    )
    expect(await post(port, gzip, encoded('gzip, compress'))).toMatchObject(refusedAnswer(415, 'UNSUPPORTED_ENCODING'))
    expect((await post(port, zlib.zstdCompressSync?.('a') ?? 'a', encoded('zstd'))).status).toBe(
      zlib.zstdCompressSync ? 200 : 415,
    )
  })

  test('limits a body before and after decompression', async () => {
    const port = await serve(answering(reader, { limits: { bodyBytes: 1024 } }))
    expect(await post(port, zlib.gzipSync('a'.repeat(2048)), encoded('gzip'))).toMatchObject(
      refusedAnswer(413, 'BODY_TOO_LARGE'),
    )
    expect(await post(port, Array(60).fill(zlib.gzipSync('')), encoded('gzip'))).toMatchObject(
      refusedAnswer(413, 'BODY_TOO_LARGE'),
    )
    expect((await post(port, 'a'.repeat(1024))).status).toBe(200)
    expect((await post(port, 'a'.repeat(1025))).status).toBe(413)
  })
})

test('up to three codings are undone, the last first', async () => {
  const body = zlib.brotliCompressSync(zlib.gzipSync(zlib.deflateSync('a=1')))
  for (const chunks of [[body], cutInto(body, [1])])
    expect(await read(chunks, coded('deflate, x-gzip, identity, br'))).toEqual({ fields: [['a', '1']] })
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
