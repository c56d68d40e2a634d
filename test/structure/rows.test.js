import fc from 'fast-check'
import { decode, encode, fields, nest, rows } from 'formtap'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { asMultipart, atEveryCut, indicesOf, outcome, pairsOf, read, tableOf, upTo, valuesOf } from '../support/rows.js'
import { cutInto, FORM } from '../support/tools.js'

describe('grouping', () => {
  test('gives each row, with the other fields up to the start of the next', async () => {
    expect(await read('a=1&r[0][x]=é&b=2&r[0][y][]=2&c=3&r[7][x]=3&r=4&rr[0]=5')).toEqual({
      rows: Object.entries({ 0: { x: 'é', y: ['2'] }, 7: { x: '3' } }),
      rests: ['a=1&b=2&c=3', ...Array(2).fill('a=1&b=2&c=3&r=4&rr%5B0%5D=5')],
    })
  })

  test.each([
    ['', {}, []],
    ['a=1&r[0=2', {}, []],
    ['r[0]=a&r[1]=b&r[1]=c', {}, ['a', ['b', 'c']]],
    ['r[]=a&r[]=b', { appends: 'merge' }, ['a', 'b']],
    ['r[][a]=1&r[][b]=2&r[][a]=3', {}, [{ a: '1' }, { b: '2' }, { a: '3' }]],
    ['r[][a]=1&r[][b]=2&r[][a]=3', { appends: 'merge' }, [{ a: '1', b: '2' }, { a: '3' }]],
    ['r[][t][]=1&x=0&r[][t][]=2', { appends: 'merge' }, [{ t: ['1', '2'] }]],
    ['r[0].a=1&r.0.b=2&r.1.a=3&r.10.a=4', { dots: true }, [{ a: '1', b: '2' }, { a: '3' }, { a: '4' }]],
    ['r.count=1&q[0].a=2', {}, []],
    ['r[0][5]=a', { indices: 'compact' }, [['a']]],
    ['r[0][then]=a&r[1][constructor]=b', {}, [JSON.parse('{"then":"a"}'), { constructor: 'b' }]],
  ])('%s with %j', async (body, options, values) => {
    const seen = await read(body, options)
    expect([JSON.stringify(valuesOf(seen)), seen.error]).toEqual([JSON.stringify(values), undefined])
  })

  test.each([
    ['o[lines]', 'o[id]=1&o[lines][3][a]=x&o[notes][3][a]=y', {}],
    ['o.lines', 'o[lines][3].a=x&o.lines=1', { dots: true }],
    ['', '[3].a=x&b=1', { dots: true }],
  ])('takes the path %j as the name', async (name, body, options) => {
    expect((await read(body, options, name)).rows).toEqual([['3', { a: 'x' }]])
  })

  test.each(['r[0].a', 'r.0.a', 'r.0', 'r[].a', 'r[0][a].b', 'r.new[a]'])('refuses %s without dots', async (key) => {
    const refusal = { code: 'ERR_FORM_FORBIDDEN_KEY', key, option: 'dots' }
    await expect(rows([`${key}=1`], 'r').next()).rejects.toMatchObject(refusal)
  })

  test('refuses wrong arguments at once', () => {
    expect(() => rows([])).toThrow(TypeError)
    expect(() => rows([], 'r[]')).toThrow(/without \[\]/)
    for (const options of [{ stream: true }, { schema: {} }, { limits: { textBytes: -1 } }]) {
      expect(() => rows([], 'r', options)).toThrow(TypeError)
    }
  })

  test('agrees with nest', async () => {
    const tail = fc.array(fc.constantFrom('[a]', '[b]', '[0]', '[2]', '[]', '.a', '.1'), { maxLength: 3 })
    const bodies = fc.record({
      table: fc.array(fc.array(fc.tuple(tail, fc.boolean()), { minLength: 1, maxLength: 4 }), { maxLength: 5 }),
      isAppended: fc.boolean(),
      isMultipart: fc.boolean(),
      dots: fc.boolean(),
      appends: fc.constantFrom('each', 'merge'),
      indices: fc.constantFrom('auto', 'compact', 'keys'),
      sizes: fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }),
    })
    const agrees = async ({ table, isAppended, isMultipart, sizes, ...shape }) => {
      const spell = (steps) => steps.filter((step) => shape.dots || step[0] !== '.').join('')
      const pairs = table
        .flatMap((row, at) =>
          row.flatMap(([steps, isLast]) => [`r[${isAppended ? '' : at}]${spell(steps)}`, ...(isLast ? ['z'] : [])]),
        )
        .map((key, at) => [key, `v${at}`])
      const { bytes, options } = isMultipart ? await asMultipart(pairs) : { bytes: encode(pairs) }
      const seen = await outcome(cutInto(bytes, sizes), { ...shape, ...options })
      const { r = [], ...others } = nest(pairs, shape)
      expect(valuesOf(seen)).toEqual(Object.values(r))
      expect(nest(decode(seen.rests.at(-1)), shape)).toEqual(others)
    }
    await fc.assert(fc.asyncProperty(bodies, agrees), { seed: 12, numRuns: 3000 })
  })
})

describe('schemas', () => {
  const Item = z.object({ sku: z.string(), qty: z.int().min(1), gift: z.boolean(), tags: z.array(z.string()) })
  const Slow = Item.refine(async ({ sku }) => (await Promise.resolve(sku)) !== 'gone', { path: ['sku'] })
  const first = ['0', { sku: '007', qty: 2, gift: false, tags: [] }]

  test.each([Item, Slow])('convert each row, with dots on', async (schema) => {
    const seen = await read('r[0].sku=007&r[0].qty=2&r[4][sku]=b&r[4][qty]=1&r[4][gift]=on&r[4][tags]=t', { schema })
    expect(seen.rows).toEqual([first, ['4', { sku: 'b', qty: 1, gift: true, tags: ['t'] }]])
  })

  test.each([
    ['r[9][qty]=0', Item, ['r[9][sku]', 'r[9][qty]']],
    ['r[9].qty=x&r[10].qty=1', Item, ['r[9].sku', 'r[9].qty']],
    ['r[][sku]=a', Item, ['r[][qty]']],
    ['r[9]=a', Item, ['r[9]']],
    ['r[9][sku]=gone&r[9][qty]=1', Slow, ['r[9][sku]']],
    ['r[9][sku]=gone&r[9][qty]=1&r[10][sku]=a', Slow, ['r[9][sku]']],
  ])('name the issues of %s as it spells them', async (row, schema, issues) => {
    const seen = await read(`r[0][sku]=007&r[0][qty]=2&${row}`, { schema })
    expect(seen).toMatchObject({ rows: [first], error: { code: 'ERR_FORM_INVALID', issues } })
  })

  test('check scalar rows', async () => {
    const seen = await read('r[]=1&r[]=0&r[]=x', { schema: z.number() })
    expect([valuesOf(seen), seen.error.issues]).toEqual([[1, 0], ['r[]']])
  })

  test('pass on what they throw', async () => {
    const schema = z.string().transform(() => Promise.reject(new RangeError('mine')))
    await expect(
      rows(['r[0]=a'], 'r', { schema: { '~standard': { validate: schema.parseAsync } } }).next(),
    ).rejects.toThrow('mine')
  })
})

describe('order', () => {
  test.each(['0 1 2', '3 9 4 0 8 10', '5 4 3 2 1 0', 'b a 7 07 1e3', '9007199254740993 9007199254740992'])(
    'takes %s',
    async (list) => {
      const seen = await read(tableOf(list.split(' ')))
      expect([indicesOf(seen).join(' '), seen.error]).toEqual([list, undefined])
    },
  )

  test.each(['0 1 0', '3 9 3', '3 9 20 9', '3 9 4 5 4', '2 1 0 2', 'a b a', '0  0'])('refuses %s', async (list) => {
    const indices = list.split(' ')
    const seen = await read(tableOf(indices))
    expect(seen.error).toMatchObject({ code: 'ERR_FORM_ROW_ORDER', key: `r[${indices.pop()}]` })
    expect(indicesOf(seen)).toEqual(indices)
  })

  test.each([
    [[1, 200_019], /"r\[200019\]" goes back after more than 100000 gaps/],
    [[2], /"r\[2\]" comes after its row has ended/],
    [['1e9', 'a', '1e9'], /"r\[1e9\]" comes after its row has ended/],
  ])('after very many gaps, says what is wrong with %j', async (late, message) => {
    const table = rows([tableOf([...upTo(100_020, (at) => 2 * at), ...late])], 'r')
    await expect(async () => {
      for await (const _ of table);
    }).rejects.toThrow(message)
  })
})

describe('limits and guards', () => {
  const tooLarge = { code: 'ERR_FORM_BODY_TOO_LARGE', option: 'limits.textBytes' }

  test.each([
    ['r[0][a]=12é&x=123456789é&r[1][a]=12345', { limits: { textBytes: 12 } }, 2, undefined],
    ['r[0][a]=1&r[1][a]=1234é', { limits: { textBytes: 12 } }, 1, tooLarge],
    ['r[0][a]=1&r[1][a]=&r[1][b]=', { limits: { textBytes: 12 } }, 1, tooLarge],
    ['x=12345&r[0]=&r[1]=&y=123456', { limits: { textBytes: 12 } }, 1, tooLarge],
    ['r[aaaaa]=&r[bbbbb]=&r[ccccc]=', { limits: { textBytes: 12 } }, 2, tooLarge],
    ['r[0]=&r[1]=&r[2]=', { limits: { fields: 2 } }, 1, { code: 'ERR_FORM_TOO_MANY_FIELDS' }],
    ['r[0]=&r[1]=&r[2]=abc', { limits: { valueBytes: 2 } }, 1, { code: 'ERR_FORM_VALUE_TOO_LARGE' }],
    ['r[0][a]=&r[1][a][b]=', { depth: 2 }, 1, { code: 'ERR_FORM_TOO_DEEP' }],
    ['r[0][a][b]=&r[1][a][b]=&r[2][a][b][c]=', { containers: 1 }, 2, { option: 'containers' }],
    ['__proto__[a]=&r[0]=&r[__proto__][a]=', {}, 1, { code: 'ERR_FORM_FORBIDDEN_KEY' }],
    ['r[0][a]=&r[0][__proto__]=', {}, 0, { code: 'ERR_FORM_FORBIDDEN_KEY' }],
    ['r[0].__proto__.a=1', { schema: z.any() }, 0, { code: 'ERR_FORM_FORBIDDEN_KEY' }],
  ])('%s', async (body, options, count, error) => {
    const seen = await read(body, options)
    expect([seen.rows.length, seen.error]).toEqual([count, error && expect.objectContaining(error)])
  })

  test.each(['r[0][]=&', 'x=&'])('over HTTP, keeps 100,000 fields such as %s', async (field) => {
    const errorOf = async (count, options) => (await outcome([field.repeat(count)], options)).error?.code
    expect(await errorOf(100_000, { headers: FORM })).toBeUndefined()
    expect(await errorOf(100_001, { headers: FORM })).toBe('ERR_FORM_TOO_MANY_FIELDS')
    expect(await errorOf(100_001, { headers: FORM, limits: { textBytes: Infinity } })).toBeUndefined()
    expect(await errorOf(100_001, {})).toBeUndefined()
  })

  test('refuses a file, unless only leaves it out', async () => {
    const { bytes, options } = await asMultipart([...pairsOf('r[0]=a&r[1]=b'), ['f', new File(['x'], 'f.txt')]])
    const error = { code: 'ERR_FORM_UNEXPECTED_FILE', key: 'f' }
    expect(await atEveryCut(bytes, options)).toMatchObject({ rows: [['0', 'a']], error })
    expect(valuesOf(await atEveryCut(bytes, { ...options, only: (key) => key !== 'f' }))).toEqual(['a', 'b'])
    expect((await outcome([bytes], { headers: options.headers })).error.code).toBe('ERR_FORM_UNSUPPORTED_TYPE')
  })

  test('never gives a row that was cut', async () => {
    const body = 'r[0][a]=11&r[0][b]=22&r[1][a]=33&r[1][b]=44'
    const counted = { bytes: body, options: { headers: { ...FORM, 'content-length': body.length } } }
    for (const { bytes, options } of [counted, await asMultipart(pairsOf(body))]) {
      for (let end = 0; end < bytes.length - (options.multipart ? '\r\n'.length : 0); end++) {
        const seen = await outcome([bytes.slice(0, end)], options)
        expect(seen.error.code).toBe(options.multipart ? 'ERR_FORM_INVALID_MULTIPART' : 'ERR_FORM_ABORTED')
        expect([[], [{ a: '11', b: '22' }]]).toContainEqual(valuesOf(seen))
      }
    }
  })
})

test('takes what fields gives, unless some of that has been read or an option cannot apply', async () => {
  const taken = fields(['r[0]=a&r[1]=b'])
  await taken.next()
  expect(() => rows(taken, 'r')).toThrow('has read the body')
  expect(() => rows(fields([]), 'r', { limits: { fields: 1 } })).toThrow(TypeError)
  expect((await rows(fields(['r[0]=a'], { only: ['r[0]'] }), 'r').next()).value).toEqual({ index: '0', value: 'a' })
})
