import assert from 'node:assert/strict'
import fc from 'fast-check'
import { decode, encode, QueryMap } from 'formtap'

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

export const QUERY_MAP = {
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
}
