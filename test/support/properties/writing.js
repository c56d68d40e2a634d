import assert from 'node:assert/strict'
import { Readable } from 'node:stream'
import fc from 'fast-check'
import * as formtap from 'formtap'
import { cutInto, readAll } from '../tools.js'
import { anyText, anyUnits, grouped, longText, sizes } from './inputs.js'

const { decode, encode } = formtap

export const WRITING = {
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
}
