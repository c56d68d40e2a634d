// What must hold for any input. The tests try each briefly with a fixed seed, and the fuzzer at length.
import assert from 'node:assert/strict'
import { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import fc from 'fast-check'
import * as formtap from 'formtap'
import { referenceBase64, referenceNest, referenceParse, referenceSplitKey, standardParse } from './reference.js'
import { cutInto, describeError, gather, readAll, tokenize, turn, webStream } from './tools.js'

const { decode, encode, nest, QueryMap } = formtap

const pieces = (choices, maxLength) =>
  fc.array(fc.constantFrom(...choices), { maxLength, size: 'max' }).map((list) => list.join(''))
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const plain = (value) => JSON.parse(JSON.stringify(value))

// One character a byte.
const CLEAN = [
  '&',
  '&',
  '&a=',
  '&b=',
  '=',
  'a',
  'b',
  'word',
  '7',
  '+',
  '%26',
  '%3d',
  '%2B',
  '%25',
  '%00',
  '%C3%A9',
  '\xC3\xA9',
  '%E2%82%AC',
  '%F0%9F%8D%B5',
  '%EF%BB%BF',
]
const DIRTY = [
  ...CLEAN,
  '%',
  '%4',
  '%g',
  '%C3',
  '%A9',
  '%F0%9F',
  '\xFF',
  '%ED%A0%80',
  '%EF%BF%BD',
  '%81',
  '%810%846',
  '%88b',
  '%1B$B',
  '%1B(B',
  ' ',
  ';',
  '?',
  '\n',
]

const stretch = fc.oneof(
  { weight: 4, arbitrary: pieces(CLEAN, 20) },
  { weight: 3, arbitrary: pieces(DIRTY, 20) },
  {
    weight: 1,
    arbitrary: fc.uint8Array({ maxLength: 30 }).map((bytes) => Buffer.from(bytes).toString('latin1')),
  },
  // Long enough to cross runs, windows and slices.
  {
    weight: 1,
    arbitrary: fc.tuple(pieces(CLEAN, 4), fc.integer({ min: 1, max: 7000 })).map(([text, times]) => text.repeat(times)),
  },
  { weight: 1, arbitrary: fc.constantFrom(1015, 16_370, 33_000).map((length) => `&b=${'x'.repeat(length)}`) },
)
const bodies = fc.array(stretch, { maxLength: 5 }).map((list) => Buffer.from(list.join(''), 'latin1'))
const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 70_000 })), {
  minLength: 1,
  maxLength: 4,
})
const limit = maybe(fc.oneof(fc.nat(60), fc.nat(40_000)))
const keyList = maybe(fc.subarray(['a', 'b', '', 'word']))
const readOptions = fc.record({
  charset: maybe(
    fc.constantFrom('windows-1252', 'windows-1253', 'gb18030', 'shift_jis', 'big5', 'euc-kr', 'iso-2022-jp'),
  ),
  spaceAsPlus: maybe(fc.boolean()),
  strictText: maybe(fc.boolean()),
  strictEscapes: maybe(fc.boolean()),
  only: keyList,
  stream: keyList,
  limits: maybe(fc.record({ keyBytes: limit, valueBytes: limit, fields: limit, bodyBytes: limit })),
})

const anyUnits = fc.oneof(
  fc.string({ unit: 'binary' }),
  pieces(['a', ' ', '*', '~', '+', '&', '=', '%', '%41', 'é', '\ud83c', '\udf75', '?'], 30),
)
const anyText = anyUnits.map((text) => text.toWellFormed())
const longText = fc.tuple(anyUnits, fc.integer({ min: 1, max: 3000 })).map(([text, times]) => text.repeat(times))
const bracketKeys = fc.oneof(
  pieces(['a', 'b', '[', ']', '[]', '[0]', '.', '.a'], 5),
  pieces(['[]', '[]', '[a]', '[b]', '.a', '.b]'], 4).map((segments) => `a${segments}`),
  fc
    .tuple(
      fc.constantFrom('a', 'b', '0', ''),
      pieces(
        [
          '[a]',
          '[b]',
          '[]',
          '[0]',
          '[0]',
          '[1]',
          '[2]',
          '.a',
          '.0',
          '[a.b]',
          '[01]',
          '[1000]',
          '[4294967294]',
          '[99999999999]',
          '[constructor]',
        ],
        3,
      ),
    )
    .map((parts) => parts.join('')),
)

async function throughListeners(chunks, options, slow) {
  const fields = []
  const parser = new formtap.FormParser(options)
  parser.on('field', (key, value) => (fields.push([key, value]) % 7 === 1 && slow ? turn() : undefined))
  parser.on('stream', async (key, stream) => fields.push([key, { hex: (await readAll(stream)).toString('hex') }]))
  try {
    await finished(Readable.from(chunks).pipe(parser))
    return { fields }
  } catch (error) {
    return { fields, error: describeError(error) }
  }
}

const READERS = [
  (chunks, options) => throughListeners(chunks, options, false),
  (chunks, options) => throughListeners(chunks, options, true),
  (chunks, options) => gather(formtap.fields(Readable.from(chunks), options)),
  (chunks, options) => gather(Readable.from(chunks).pipe(new formtap.FormParser(options))),
  (chunks, options) => gather(webStream(chunks).pipeThrough(new formtap.FormParserStream(options))),
  (chunks, options) => gather(webStream(chunks).pipeThrough(new formtap.FormParserStream(options)).values()),
]

const grouped = (pairs) =>
  [...new Set(pairs.map(([key]) => key))].flatMap((key) => pairs.filter(([other]) => other === key))

const mapKey = fc.oneof(
  fc.constantFrom('a', 'b', '', '__proto__', '7'),
  fc.nat(40).map((n) => `k${n}`),
)
const mapValue = fc.oneof(fc.constantFrom('', 'x'), fc.string())
const MAP_MODEL = {
  append: (model, key, value) => void model.set(key, [...(model.get(key) ?? []), value]),
  set: (model, key, value) => void model.set(key, [value]),
  delete(model, key, value) {
    if (value === undefined || !model.has(key)) return model.delete(key)
    const values = model.get(key)
    const kept = values.filter((other) => other !== value)
    if (kept.length > 0) model.set(key, kept)
    else model.delete(key)
    return kept.length < values.length
  },
  get: (model, key) => model.get(key)?.[0],
  getAll: (model, key) => model.get(key) ?? [],
  has: (model, key, value) => (model.get(key) ?? []).some((other) => value === undefined || other === value),
  retain: (model, keys) => {
    for (const key of model.keys()) if (!keys.includes(key)) model.delete(key)
  },
}
const mapStep = fc.oneof(
  {
    weight: 30,
    arbitrary: fc.tuple(fc.constantFrom('append', 'set', 'delete', 'delete', 'get', 'getAll', 'has'), mapKey, mapValue),
  },
  { weight: 10, arbitrary: fc.tuple(fc.constantFrom('delete', 'has'), mapKey) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('retain'), fc.array(mapKey, { maxLength: 30, size: 'max' })) },
)

const expressibleName = anyText.filter((name) => !/[[\]]|^\d*$/.test(name) && name !== '__proto__')
const { data: jsonLike } = fc.letrec((tie) => ({
  data: fc.dictionary(expressibleName, tie('value'), { minKeys: 1, maxKeys: 3 }),
  value: fc.oneof({ maxDepth: 4 }, anyText, fc.array(tie('value'), { minLength: 1, maxLength: 4 }), tie('data')),
}))

const { list: tableLike } = fc.letrec((tie) => ({
  list: fc.array(tie('value'), { minLength: 1, maxLength: 3 }),
  row: fc.dictionary(fc.constantFrom('a', 'b'), tie('value'), { minKeys: 1, maxKeys: 2 }),
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom('x', 'y'), tie('row'), tie('row'), tie('list')),
}))

export const PROPERTIES = {
  'the tokenizer follows the standard, wherever the body is cut': fc.property(bodies, sizes, (body, cuts) => {
    assert.deepEqual(tokenize(cutInto(body, cuts), { limits: { keyBytes: Infinity } }), {
      fields: standardParse(body),
    })
  }),

  'fields, errors and offsets are those of the reference under any options': fc.property(
    bodies,
    sizes,
    readOptions,
    (body, cuts, options) => {
      assert.deepEqual(tokenize(cutInto(body, cuts), options), referenceParse(body, options))
    },
  ),

  'the earliest of several faults wins': fc.property(
    pieces(['a', '&', '=', '%', '%4', '%41', '%C3', '%A9', '+'], 8),
    sizes,
    fc.boolean(),
    fc.boolean(),
    fc.record(
      { keyBytes: fc.nat(4), valueBytes: fc.nat(4), fields: fc.nat(4), bodyBytes: fc.nat(16) },
      { requiredKeys: [] },
    ),
    (body, cuts, strictText, strictEscapes, limits) => {
      const options = { strictText, strictEscapes, limits }
      assert.deepEqual(tokenize(cutInto(body, cuts), options), referenceParse(body, options))
    },
  ),

  'every streaming reader agrees with the reference': fc.asyncProperty(
    bodies,
    sizes,
    readOptions,
    fc.constantFrom(...READERS),
    async (body, cuts, options, read) => {
      assert.deepEqual(await read(cutInto(body, cuts), options), referenceParse(body, options))
    },
  ),

  'a string reads as its UTF-8, wherever it is cut': fc.property(
    fc.oneof(anyUnits, longText),
    sizes,
    readOptions,
    (text, cuts, options) => {
      const utf8 = { ...options, charset: undefined }
      assert.deepEqual(tokenize(cutInto(text, cuts), utf8), referenceParse(Buffer.from(text), utf8))
      assert.deepEqual(tokenize(cutInto(text, cuts), options), tokenize([text], options))
    },
  ),

  'decode and collect group what the standard gives': fc.asyncProperty(bodies, sizes, async (body, cuts) => {
    const bytes = Buffer.concat([Buffer.from('&'), body])
    const expected = standardParse(bytes)
    fc.pre(expected.length < 3000)
    assert.deepEqual([...decode(bytes)], grouped(expected))
    assert.deepEqual([...decode(bytes.toString())], grouped(standardParse(Buffer.from(bytes.toString()))))
    assert.deepEqual(
      [...(await formtap.collect(cutInto(bytes, cuts), { limits: { keyBytes: Infinity } }))],
      grouped(expected),
    )
  }),

  'decode undoes encode': fc.property(fc.array(fc.tuple(anyText, anyText)), fc.boolean(), (pairs, spaceAsPlus) => {
    assert.deepEqual([...decode(encode(pairs, { spaceAsPlus }), { spaceAsPlus })], grouped(pairs))
    for (const [key] of pairs) assert.equal(formtap.decodeComponent(formtap.encodeComponent(key)), key)
  }),

  'the whatwg style writes what URLSearchParams writes': fc.asyncProperty(
    fc.array(fc.tuple(anyUnits, fc.oneof(anyUnits, longText))),
    sizes,
    async (pairs, cuts) => {
      const expected = new URLSearchParams(pairs).toString()
      assert.equal(encode(pairs, { escape: 'whatwg' }), expected)
      const streamed = pairs.map(([key, value]) => [
        key,
        Readable.from(
          cutInto(
            value,
            cuts.map((size) => size + (value.length >> 6)),
          ),
        ),
      ])
      assert.equal(String(await readAll(formtap.encodeStream(streamed, { escape: 'whatwg' }))), expected)
    },
  ),

  'QueryMap agrees with a Map of arrays': fc.property(
    fc.array(fc.tuple(mapKey, mapValue), { size: 'large' }),
    fc.array(mapStep, { size: 'large' }),
    fc.boolean(),
    (pairs, steps, parsed) => {
      const map = parsed ? decode(encode(pairs)) : new QueryMap(pairs)
      const model = new Map()
      for (const pair of pairs) MAP_MODEL.append(model, ...pair)
      for (const [method, ...args] of steps) assert.deepEqual(map[method](...args), MAP_MODEL[method](model, ...args))
      assert.equal(map.size, model.size)
      assert.deepEqual([...map.keys()], [...model.keys()])
      assert.deepEqual(
        [...map],
        [...model].flatMap(([key, values]) => values.map((value) => [key, value])),
      )
    },
  ),

  'a loop over a QueryMap visits the keys that it began with and that are still there': fc.property(
    fc.array(fc.tuple(mapKey, mapValue), { size: 'large' }),
    fc.array(fc.array(mapStep), { size: 'large' }),
    (pairs, turns) => {
      const map = decode(encode(pairs))
      const model = new Map()
      for (const pair of pairs) MAP_MODEL.append(model, ...pair)
      const waiting = new Set(model.keys())
      const expected = []
      let count = 0
      for (const pair of map) {
        if (expected.length === 0) {
          const [key] = waiting
          waiting.delete(key)
          expected.push(...model.get(key).map((value) => [key, value]))
        }
        assert.deepEqual(pair, expected.shift())
        for (const [method, ...args] of turns[count++] ?? []) {
          map[method](...args)
          MAP_MODEL[method](model, ...args)
          for (const key of waiting) if (!model.has(key)) waiting.delete(key)
        }
      }
      assert.deepEqual([...expected, ...waiting], [])
    },
  ),

  'base64 decodes as the reference does, wherever it is cut': fc.asyncProperty(
    fc.oneof(
      pieces(
        [
          'QUJD',
          'QUJD',
          'data',
          'data:',
          'DATA:a/b;base64,',
          'd',
          'A',
          'QQ',
          'QUI',
          '=',
          '==',
          '\r\n',
          ' ',
          '-',
          '_',
          '+',
          '/',
          ',',
          '!',
          'é',
        ],
        8,
      ),
      fc.tuple(fc.uint8Array({ maxLength: 3000, size: 'max' }), fc.nat(3)).map(([bytes, drop]) =>
        Buffer.from(bytes)
          .toString('base64')
          .slice(0, -drop || undefined),
      ),
    ),
    sizes,
    async (text, cuts) => {
      const hex = await readAll(formtap.decodeBase64(cutInto(Buffer.from(text), cuts))).then(
        (bytes) => bytes.toString('hex'),
        (error) => (describeError(error).code === 'ERR_FORM_INVALID_BASE64' ? 'invalid' : error),
      )
      assert.equal(hex, referenceBase64(text))
    },
  ),

  'encodeBase64 writes what Buffer writes': fc.asyncProperty(
    fc.uint8Array({ maxLength: 300 }),
    sizes,
    async (bytes, cuts) => {
      assert.equal(
        String(await readAll(formtap.encodeBase64(cutInto(bytes, cuts)))),
        Buffer.from(bytes).toString('base64'),
      )
    },
  ),

  'bracket keys split and nest as the reference does': fc.property(
    fc.array(bracketKeys, { maxLength: 12 }),
    fc.constantFrom('auto', 'compact', 'keys'),
    fc.record({ dots: fc.boolean(), appends: fc.constantFrom('each', 'merge') }),
    (keys, indices, dialect) => {
      const pairs = keys.map((key, at) => [key, `v${at}`])
      for (const key of keys) assert.deepEqual(formtap.splitKey(key, dialect), referenceSplitKey(key, dialect))
      assert.deepEqual(plain(nest(pairs, { indices, ...dialect })), referenceNest(pairs, { indices, ...dialect }))
    },
  ),

  'nested data survives encode, decode and nest': fc.property(jsonLike, fc.boolean(), (value, dots) => {
    // An outermost key is written as it is, so one with a dot would be read as a path.
    const data = dots ? { value } : value
    assert.deepEqual(plain(nest(decode(encode(data, { nested: true, dots })), { dots })), plain(data))
  }),

  'merged appends are read back as they were, or refused': fc.property(tableLike, fc.boolean(), (rows, dots) => {
    const dialect = { dots, appends: 'merge' }
    let text
    try {
      text = encode({ rows }, { nested: true, ...dialect })
    } catch (error) {
      return assert.match(error.message, /cannot be told apart/)
    }
    assert.deepEqual(plain(nest(decode(text), dialect)), plain({ rows }))
  }),
}
