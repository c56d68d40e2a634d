import assert from 'node:assert/strict'
import fc from 'fast-check'
import * as formtap from 'formtap'
import { READERS } from '../readers.js'
import { referenceParse, standardParse } from '../reference.js'
import { cutInto, tokenize } from '../tools.js'
import { anyUnits, grouped, longText, maybe, pieces, sizes } from './inputs.js'

const { decode } = formtap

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

export const READING = {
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
}
