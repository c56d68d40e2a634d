import { randomBytes } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { PassThrough, Readable } from 'node:stream'
import { decodeBase64, encode, encodeBase64, encodeMultipart, encodeStream, fields } from 'formtap'
import { describe, expect, test } from 'vitest'
import { cutInto, everyCut, readAll, settle, webStream } from '../support/tools.js'

const written = async (...args) => String(await readAll(encodeStream(...args)))

describe.each([
  ['encode', async (...args) => encode(...args)],
  ['encodeStream', written],
])('%s', (_name, write) => {
  test('takes every kind of value and of field', async () => {
    const record = {
      s: 'é *~',
      n: 1.5,
      big: 2n ** 64n,
      no: false,
      b: Uint8Array.of(255),
      l: ['x', undefined, 2],
      u: undefined,
    }
    expect(await write(record)).toBe('s=%C3%A9+%2A~&n=1.5&big=18446744073709551616&no=false&b=%FF&l=x&l=2')
    expect(await write([['a', ''], { key: '', value: 'b' }, [7, 'c']])).toBe('a=&=b&7=c')
    expect(await write(new Map([['a b', '*~']]), { escape: 'whatwg', spaceAsPlus: false })).toBe('a%20b=*%7E')
    expect(await write(Object.create(null))).toBe('')
  })

  test('writes bracket keys when asked', async () => {
    const text = await write(
      { rows: [{ id: 1 }, undefined, { tags: ['a'], no: undefined }], none: [] },
      { nested: true },
    )
    expect(decodeURIComponent(text)).toBe('rows[0][id]=1&rows[1][tags][0]=a')
  })

  test('writes dots and merged appends', async () => {
    const data = { r: [{ a: 1, m: { 'x.y': 2 } }, { a: 3 }], t: ['x', 'y'] }
    const keys = async (options) => decodeURIComponent(await write(data, { nested: true, ...options }))
    expect(await keys({ dots: true })).toBe('r[0].a=1&r[0].m[x.y]=2&r[1].a=3&t[0]=x&t[1]=y')
    expect(await keys({ appends: 'merge' })).toBe('r[][a]=1&r[][m][x.y]=2&r[][a]=3&t[]=x&t[]=y')
    for (const r of [[{ a: 1 }, { b: 2 }], [[1, 2]]]) {
      await expect(write({ r }, { nested: true, appends: 'merge' })).rejects.toThrow(/"r" cannot be told apart/)
    }
  })

  test('writes what toJSON gives, and never the inside of an instance', async () => {
    class Id {
      inside = 1
    }
    const id = Object.assign(new Id(), { toJSON: () => 'abc' })
    expect(await write({ id, ids: [id], bytes: Buffer.from('b') })).toBe('id=abc&ids=abc&bytes=b')
    expect(await write({ toJSON: () => ({ a: { id } }) }, { nested: true })).toBe('a%5Bid%5D=abc')
    for (const bad of [{ id: new Id() }, new Id()]) {
      await expect(write(bad, { nested: true })).rejects.toThrow(/instance of a class/)
    }
    const loop = { toJSON: () => ({ loop }) }
    await expect(write({ loop }, { nested: true })).rejects.toThrow(/contains itself/)
  })

  test('a replacer sees each value once, and first', async () => {
    const seen = []
    function replacer(key, value) {
      seen.push(key)
      if (value instanceof Date) return value.getTime()
      if (key !== 'secret') return value === null || value.length === 0 ? '' : value
    }
    const data = { at: new Date(5), user: { secret: 'x', tags: [], ids: [null] } }
    expect(decodeURIComponent(await write(data, { nested: true, replacer }))).toBe('at=5&user[tags]=&user[ids][0]=')
    expect(seen).toEqual(['at', 'user', 'secret', 'tags', 'ids', '0'])
    expect(
      await write(
        [
          ['a', [null, 1]],
          ['secret', 'x'],
        ],
        { replacer },
      ),
    ).toBe('a=&a=1')
  })

  test("escapes as PHP's urlencode does", async () => {
    expect(await write({ 'a b': "*~-_.!'é" }, { escape: 'php' })).toBe('a+b=%2A%7E-_.%21%27%C3%A9')
    expect(await write({ a: '~ ' }, { escape: 'php', spaceAsPlus: false })).toBe('a=%7E%20')
  })

  test('refuses what it cannot write', async () => {
    const loop = {}
    loop.self = loop
    await expect(write({ a: { b: 1 } })).rejects.toThrow(/"a".*nested: true/)
    await expect(write(loop, { nested: true })).rejects.toThrow(/contains itself/)
    for (const bad of [{ a: null }, { a: new Date() }, 'a=1', ['ab'], [[null, 'v']], [{ key: 'a', vaule: '1' }]]) {
      await expect(write(bad, { nested: true })).rejects.toThrow(TypeError)
    }
    await expect(write({}, { escape: 'html' })).rejects.toThrow(/"escape"/)
  })

  test('writes long values whole, and lets an iterator encode meanwhile', async () => {
    const bytes = Buffer.alloc(200_001, 0xfe)
    function* pairs() {
      yield ['first', bytes]
      yield ['inner', encode({ x: 'y z' })]
      yield ['last', '🍵'.repeat(50_000)]
    }
    expect(await write(pairs())).toBe(
      `first=${'%FE'.repeat(200_001)}&inner=x%3Dy%2Bz&last=${'%F0%9F%8D%B5'.repeat(50_000)}`,
    )
  })
})

describe('encodeStream', () => {
  test('takes blobs, streams and async fields', async () => {
    async function* items() {
      yield ['blob', new Blob(['a b'])]
      yield { key: 'node', stream: Readable.from([Buffer.of(0), 'é']) }
      yield ['web', webStream(['\ud83c', Buffer.of(0x26)])]
    }
    expect(await written(items())).toBe('blob=a+b&node=%00%C3%A9&web=%EF%BF%BD%26')
  })

  test('a proxy drops a field and keeps binary values byte for byte', async () => {
    const file = randomBytes(300_000)
    async function* withoutCard(source) {
      for await (const field of source) if (field.key !== 'card') yield field
    }
    const body = cutInto(Buffer.from(encode({ a: '1', card: randomBytes(100_000), file, z: '' })), [7001])
    expect(await written(withoutCard(fields(body, { stream: true })))).toBe(encode({ a: '1', file, z: '' }))
  })

  test('passes on a slow source as it comes', async () => {
    const source = new PassThrough()
    const reader = encodeStream({ log: source }).getReader()
    source.write('one ')
    expect(String(Buffer.from((await reader.read()).value))).toBe('log=one+')
    await reader.cancel()
    expect(source.destroyed).toBe(true)
  })

  test('reads no faster than it is read', async () => {
    let made = 0
    function* endless() {
      for (;;) yield ['n', ++made]
    }
    const reader = encodeStream(endless()).getReader()
    await reader.read()
    await settle()
    expect(made).toBeLessThan(30_000)
    await reader.cancel()
  })

  test.each([
    ['a record', (a, b) => ({ a, b })],
    ['a Map', (a, b) => new Map(Object.entries({ a, b }))],
  ])('fails if a source in %s does, even before its turn, and releases the others', async (_name, make) => {
    const last = new PassThrough()
    const stream = encodeStream(make(createReadStream('/no/such/file'), last))
    await new Promise((resolve) => setTimeout(resolve, 20))
    await expect(readAll(stream)).rejects.toMatchObject({ code: 'ENOENT' })
    expect(last.destroyed).toBe(true)
  })
})

describe('a call that throws leaves its streams untouched', () => {
  function locked() {
    const stream = webStream([])
    stream.getReader()
    return stream
  }

  test.each([
    ['encodeStream with null', encodeStream, () => ['z', null]],
    ['encodeStream with a locked stream', encodeStream, () => ['z', locked()]],
    ['encodeMultipart with null', encodeMultipart, () => ['z', null]],
    ['encodeMultipart with a locked stream', encodeMultipart, () => ['z', locked()]],
    ['encodeMultipart with a bad filename', encodeMultipart, () => ({ key: 'z', stream: 'x', filename: 7 })],
  ])('%s', async (_name, write, bad) => {
    const [node, web] = [Readable.from(['one', 'two']), webStream([Buffer.from('three')])]
    expect(() => write([['a', node], ['b', web], bad()])).toThrow()
    await settle()
    expect([node.readableDidRead, node.destroyed, web.locked]).toEqual([false, false, false])
    expect(await written({ a: node, b: web })).toBe('a=onetwo&b=three')
  })
})

describe('base64', () => {
  const bytes = Buffer.from('fbefbeffffff00108310', 'hex')
  const standard = bytes.toString('base64')

  test.each([
    standard,
    bytes.toString('base64url'),
    standard.replace(/.{5}/g, '$&\r\n'),
    standard.replaceAll('+', ' '),
    `data:image/png;name=a.png;base64,${standard}\n`,
  ])('%j decodes the same at every cut', async (text) => {
    for (const chunks of everyCut(text)) expect(await readAll(decodeBase64(chunks))).toEqual(bytes)
  })

  test.each([
    'QUJDR',
    'QUJ*',
    'QUJ',
    'QQ=',
    'Q===',
    'QQ===',
    'QQ==QQ==',
    'QUJD\t',
    'A'.repeat(60_000) + 'é'.repeat(9000),
    'data:text/plain,hi',
    'data:image/png',
    `data:${'x'.repeat(2000)}`,
  ])('%.20s is an error, not a shorter file', async (text) => {
    await expect(readAll(decodeBase64([text]))).rejects.toMatchObject({
      code: 'ERR_FORM_INVALID_BASE64',
      status: 400,
    })
  })

  test('a large file goes there and back', async () => {
    const file = randomBytes(1_000_001)
    expect((await readAll(decodeBase64(encodeBase64(file)))).equals(file)).toBe(true)
    expect(await readAll(decodeBase64(['da', Buffer.alloc(200_002, 'A')]))).toHaveLength(150_003)
  })
})

test('a record is written without what it inherits', () => {
  const parent = Object.assign(Object.create(null), { admin: 'yes' })
  expect(encode(Object.assign(Object.create(parent), { name: 'Zoe' }))).toBe('name=Zoe')
})

test('a stream of small chunks is read only a little ahead, and none is lost', async () => {
  let given = 0
  const source = new Readable({
    highWaterMark: 0,
    read() {
      this.push(given++ < 5000 ? 'A'.repeat(100) : null)
    },
  })
  const reader = decodeBase64(source).getReader()
  let length = (await reader.read()).value.length
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate)
  expect(100 * given).toBeLessThan(128 * 1024)
  for (let step = await reader.read(); !step.done; step = await reader.read()) length += step.value.length
  expect(length).toBe(375_000)
})
