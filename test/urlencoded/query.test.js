import assert from 'node:assert'
import { inspect, isDeepStrictEqual } from 'node:util'
import { decode, decodeComponent, encode, encodeComponent, get, getAll, has, nest, QueryMap, splitKey } from 'formtap'
import { describe, expect, test } from 'vitest'

const failsWith = (code) => expect.objectContaining({ code })

describe('everyday uses', () => {
  test('reading a search', () => {
    const query = 'q=green+tea&brand=nik&brand=pars&page='
    expect([get(query, 'q'), get(query, 'page'), get(query, 'sort')]).toEqual(['green tea', '', ''])
    expect([getAll(query, 'brand'), getAll(query, 'sort')]).toEqual([['nik', 'pars'], []])
    expect([has(query, 'page'), has(query, 'Page'), has('flag', 'flag')]).toEqual([true, false, true])
  })

  test('a link to the next page', () => {
    const query = decode(new URL('https://shop.example/?page=1&q=tea&page=9#top'))
    query.set('page', 2)
    expect(`?${query}`).toBe('?page=2&q=tea')
  })

  test('writing back groups by key', () => {
    expect(encode(decode('a=1&b=2&a=3'))).toBe('a=1&a=3&b=2')
    expect(String(decode('flag'))).toBe('flag=')
  })

  test('an allow-list, and deleting', () => {
    const query = decode('utm=x&q=tea&page=2&debug')
    query.retain(['page', 'q', 'sort'])
    expect(String(query)).toBe('q=tea&page=2')
    expect([query.delete('q'), query.delete('q'), query.size]).toEqual([true, false, 1])
  })

  test('a space, either way', () => {
    expect(encode({ m: 'saved ok' })).toBe('m=saved+ok')
    expect(encode({ m: 'saved ok' }, { spaceAsPlus: false })).toBe('m=saved%20ok')
    expect(get('tel=+44%207', 'tel', { spaceAsPlus: false })).toBe('+44 7')
  })

  test('ISO-8859-1', () => {
    expect(decodeComponent('citt%E0', { charset: 'ISO-8859-1' })).toBe('città')
  })
})

describe('decode', () => {
  test('skips one ? in any kind of text', () => {
    const bytes = new TextEncoder().encode('??a=1')
    for (const text of ['??a=1', bytes, bytes.buffer, new DataView(bytes.buffer)])
      expect([...decode(text)]).toEqual([['?a', '1']])
    expect(decode('').size).toBe(0)
  })

  test('has no limits unless given some', () => {
    expect(decode('k'.repeat(50_000)).size).toBe(1)
    expect(() => decode('a&b', { limits: { fields: 1 } })).toThrow(failsWith('ERR_FORM_TOO_MANY_FIELDS'))
    expect(() => decode('a', { stream: true })).toThrow(TypeError)
    expect(() => decode(null)).toThrow(TypeError)
  })

  test('finds the charset field wherever it stands', () => {
    const options = { charsetField: '_charset_', charset: 'koi8-r' }
    expect(get('n=Zo%EB&_charset_=windows-1252', 'n', options)).toBe('Zoë')
    expect(get('_charset_=&n=%C1', 'n', options)).toBe('а')
    expect(() => decode('_charset_=utf-16', options)).toThrow(failsWith('ERR_FORM_UNSUPPORTED_CHARSET'))
    const strict = { ...options, strictText: true, strictEscapes: true }
    expect(() => decode('_charset_=utf-8&a=%FF&b=%', strict)).toThrow(failsWith('ERR_FORM_INVALID_TEXT'))
    expect(() => decode('b=%&_charset_=utf-8', strict)).toThrow(failsWith('ERR_FORM_INVALID_ESCAPE'))
  })

  test('a component may hold separators', () => {
    expect(decodeComponent('?a=b&&c+%26')).toBe('?a=b&&c &')
    expect(decodeComponent('')).toBe('')
    expect(decodeComponent(`${'x'.repeat(40_000)}&%41`)).toBe(`${'x'.repeat(40_000)}&A`)
    expect(() => decodeComponent('a&%', { strictEscapes: true })).toThrow(expect.objectContaining({ offset: 2 }))
    expect(() => decodeComponent()).toThrow(TypeError)
    expect(encodeComponent(Uint8Array.of(0xff, 0x20, 0x7e))).toBe('%FF+~')
  })
})

describe('QueryMap', () => {
  test('starts from pairs, a record or another map', () => {
    const record = new QueryMap({ a: ['1', 2], b: undefined, c: true })
    expect([...record]).toEqual([
      ['a', '1'],
      ['a', '2'],
      ['c', 'true'],
    ])
    expect([...new QueryMap(record)]).toEqual([...record])
    expect(() => new QueryMap('a=1')).toThrow(TypeError)
    expect(() => record.append('a', null)).toThrow(TypeError)
    expect(() => record.retain('a')).toThrow(TypeError)
  })

  test('shows itself as an object, as JSON and on the console', () => {
    const map = decode('a=1&__proto__=2&a=3')
    expect(Object.getPrototypeOf(map.toObject())).toBe(null)
    expect(JSON.stringify(map)).toBe('{"a":["1","3"],"__proto__":"2"}')
    expect(inspect(map)).toBe("QueryMap(2) { 'a' => [ '1', '3' ], '__proto__' => [ '2' ] }")
    map.getAll('a').pop()
    expect(map.getAll('a')).toEqual(['1', '3'])
  })

  test('may be frozen deeply, and still compares by its pairs', () => {
    const freeze = (object) => {
      for (const name of Reflect.ownKeys(Object.freeze(object)))
        if (typeof object[name] === 'object') freeze(object[name])
      return object
    }
    const map = freeze(freeze(decode('a=1')))
    map.append('b', '2')
    expect([isDeepStrictEqual(map, decode('a=1&b=2')), isDeepStrictEqual(map, decode('a=1'))]).toEqual([true, false])
  })

  test('may be emptied from the front, and filled again', () => {
    const map = decode('a=1&b=2&a=3&c=4')
    const taken = []
    while (map.size > 0) map.delete(taken[taken.push(map.keys().next().value) - 1])
    map.append('a', '5')
    expect([taken, [...map]]).toEqual([['a', 'b', 'c'], [['a', '5']]])
  })

  test('may be changed while it is iterated', () => {
    const map = decode('a=1&a=2&a=3&b=4&c=5&d=6')
    const seen = []
    for (const [key, value] of map) {
      seen.push(value)
      if (value === '2') map.set('a', 'x')
      if (key === 'b') map.delete('c')
    }
    expect(seen).toEqual(['1', '2', '3', '4', '6'])
    for (const key of map.keys()) map.delete(key)
    expect(map.size).toBe(0)
  })

  test('has and delete take a value', () => {
    const map = decode('role=user&n=1&role=editor&role=user')
    expect([map.has('role', 'admin'), map.has('role', 'editor'), map.has('n', 1)]).toEqual([false, true, true])
    expect([map.delete('role', 'admin'), map.delete('role', 'user'), String(map)]).toEqual([
      false,
      true,
      'role=editor&n=1',
    ])
    expect([map.delete('role', 'editor'), map.has('role'), map.size]).toEqual([true, false, 1])
  })

  test('entries, values and forEach agree with iteration', () => {
    const map = decode('a=1&b=2&a=3')
    const calls = []
    map.forEach(function (...args) {
      this.push(args)
    }, calls)
    expect([...map.entries()]).toEqual([...map])
    expect([...map.values()]).toEqual(['1', '3', '2'])
    expect(calls).toEqual([...map].map(([key, value]) => [value, key, map]))
  })

  test('renaming keys in a loop renames each once', () => {
    const names = Array.from({ length: 50 }, (_, n) => `k${n}`)
    const map = decode(names.join('&'))
    for (const key of map.keys()) {
      map.set(`new-${key}`, map.get(key))
      map.delete(key)
    }
    expect([...map.keys()]).toEqual(names.map((name) => `new-${name}`))
  })

  test('is deeply equal to a map with the same pairs, and to no other', () => {
    const used = decode('a=1&x=0&b=2&a=3')
    used.delete('x')
    const built = new QueryMap({ a: [1, 3], b: 2 })
    assert.deepStrictEqual(used, built)
    expect(used).toStrictEqual(built)
    built.set('b', 9)
    assert.notDeepStrictEqual(used, built)
    assert.notDeepEqual({ form: used }, { form: built })
    expect(used).not.toEqual(built)
  })

  test('refuses to make an object of over 100 keys that V8 cannot hash', () => {
    const form = (count) => new QueryMap(Array.from({ length: count }, (_, n) => [String(n).padStart(16_384, 'k'), '']))
    expect(Object.keys(form(100).toObject())).toHaveLength(100)
    expect(() => form(101).toObject()).toThrow(failsWith('ERR_FORM_KEY_TOO_LARGE'))
    expect(() => nest(form(101))).toThrow(failsWith('ERR_FORM_KEY_TOO_LARGE'))
  })
})

describe('bracket keys', () => {
  test('split', () => {
    expect(splitKey('rows[41][sku]')).toEqual(['rows', '41', 'sku'])
    expect(splitKey('tags[]')).toEqual(['tags', ''])
    for (const key of ['plain', 'a[b', 'a[b]c', 'a[b[c]]', 'a]']) expect(splitKey(key)).toEqual([key])
  })

  test.each([
    ['items[1][price]=2&items[0][price]=1&tags[]=a', {}, { items: [{ price: '1' }, { price: '2' }], tags: ['a'] }],
    ['a[1]=x&a[5]=y', {}, { a: { 1: 'x', 5: 'y' } }],
    ['a[1700000000999]=z&a[1700000000111]=y&a[1]=x', { indices: 'compact' }, { a: ['x', 'y', 'z'] }],
    ['a[0]=x&t[]=y', { indices: 'keys' }, { a: { 0: 'x' }, t: ['y'] }],
    ['a=1&a[b]=2&a[c]=3', {}, { a: ['1', { b: '2', c: '3' }] }],
    ['a[][b]=1&a[][c]=2&a[][b]=3', {}, { a: [{ b: '1' }, { c: '2' }, { b: '3' }] }],
    ['a.b=1', {}, { 'a.b': '1' }],
    ['items[0].name=a&items.0.id=1&m[x.y]=2', { dots: true }, { items: [{ name: 'a', id: '1' }], m: { 'x.y': '2' } }],
    ['[a]=0&.a=1&a.=2&a..b=3', { dots: true }, { '': { a: '0' }, '.a': '1', 'a.': '2', 'a..b': '3' }],
    ['r[][a]=1&r[][b]=2&r[][a]=3', { appends: 'merge' }, { r: [{ a: '1', b: '2' }, { a: '3' }] }],
    ['r[][t][]=1&r[][t][]=2&r[][u][v]=3', { appends: 'merge' }, { r: [{ t: ['1', '2'], u: { v: '3' } }] }],
    ['a[]=y&a[0]=x', {}, { a: ['x', 'y'] }],
    ['a[constructor][prototype]=1', {}, { a: { constructor: { prototype: '1' } } }],
  ])('%s with %j', (body, options, expected) => {
    expect(JSON.parse(JSON.stringify(nest(decode(body), options)))).toEqual(expected)
  })

  test.each([21, 1001])('%i repeats are still an array', (count) => {
    const values = Array.from({ length: count }, (_, n) => String(n))
    for (const key of [() => 'a', () => 'a[]', (n) => `a[${n}]`]) {
      expect(nest(values.map((value) => ({ key: key(value), value }))).a).toEqual(values)
    }
  })

  test('objects have no prototype', () => {
    const tree = nest(decode('a[b]=1'))
    expect([Object.getPrototypeOf(tree), Object.getPrototypeOf(tree.a)]).toEqual([null, null])
  })

  test.each(['__proto__', '__proto__[a]', 'a[__proto__][b]', 'a[b]&a[__proto__]'])('%s is forbidden', (body) => {
    expect(() => nest(decode(body))).toThrow(failsWith('ERR_FORM_FORBIDDEN_KEY'))
  })

  test('the guards hold in every dialect', () => {
    const read = (body, options) => () => nest(decode(body), { dots: true, appends: 'merge', ...options })
    for (const body of ['a.__proto__.b', 'a.b&a.__proto__', 'a[][b]&a[].__proto__']) {
      expect(read(body)).toThrow(failsWith('ERR_FORM_FORBIDDEN_KEY'))
    }
    expect(read('a.b[c].d', { depth: 2 })).toThrow(failsWith('ERR_FORM_TOO_DEEP'))
    expect(read('a[][][]', { containers: 3 })()).toEqual({ a: [[['']]] })
    expect(read('a[][][]', { containers: 2 })).toThrow(failsWith('ERR_FORM_TOO_MANY_FIELDS'))
    expect(() => splitKey('a', { dots: 1 })).toThrow(/dots/)
  })

  test('limits hold at the limit and one over', () => {
    const deep = (levels) => [[`a${'[b]'.repeat(levels)}`, '']]
    expect(nest(deep(32))).toHaveProperty('a')
    expect(() => nest(deep(33))).toThrow(failsWith('ERR_FORM_TOO_DEEP'))
    expect(nest(deep(3), { containers: 3 })).toHaveProperty('a.b.b.b', '')
    expect(() => nest(deep(4), { containers: 3 })).toThrow(failsWith('ERR_FORM_TOO_MANY_FIELDS'))
    expect(Object.keys(nest(deep(1_000_000), { depth: Infinity }))).toEqual(['a'])
    expect(() => nest(deep(1_000_001), { depth: Infinity })).toThrow(failsWith('ERR_FORM_TOO_MANY_FIELDS'))
    expect(() => nest({ a: '1' })).toThrow(/pairs/)
    expect(() => nest([['a', 1]])).toThrow(TypeError)
    expect(() => nest([], { indices: 'sparse' })).toThrow(/indices/)
  })
})

test.each([[['a=1']], [[null]], [Buffer.from('a=1')]])('nest says that %j is not pairs', (items) => {
  expect(() => nest(items)).toThrow(new TypeError('Expected pairs of strings'))
})
