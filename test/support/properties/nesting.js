import assert from 'node:assert/strict'
import fc from 'fast-check'
import { decode, encode, nest, splitKey } from 'formtap'
import { referenceNest, referenceSplitKey } from '../reference.js'
import { anyText, pieces } from './inputs.js'

const plain = (value) => JSON.parse(JSON.stringify(value))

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

export const NESTING = {
  'bracket keys split and nest as the reference does': fc.property(
    fc.array(bracketKeys, { maxLength: 12 }),
    fc.constantFrom('auto', 'compact', 'keys'),
    fc.record({ dots: fc.boolean(), appends: fc.constantFrom('each', 'merge') }),
    (keys, indices, dialect) => {
      const pairs = keys.map((key, at) => [key, `v${at}`])
      for (const key of keys) assert.deepEqual(splitKey(key, dialect), referenceSplitKey(key, dialect))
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
