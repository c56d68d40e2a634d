// The same forms through each library's own schemas.
import { File } from 'node:buffer'
import { text } from 'node:stream/consumers'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { scope, type } from 'arktype'
import { receive, validate } from 'formtap'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'

import { keysOf, read } from './support/schemas.js'

const ZodNode = z.object({
  n: z.number(),
  get kids() {
    return z.array(ZodNode)
  },
})
const ValibotNode = v.object({ n: v.number(), kids: v.array(v.lazy(() => ValibotNode)) })
const valibot = (entries) => toStandardJsonSchema(v.object(entries))

const LIBRARIES = {
  Zod: {
    order: z.object({
      zip: z.string(),
      terms: z.boolean(),
      tags: z.array(z.string()),
      items: z.array(z.object({ qty: z.int(), gift: z.boolean() })),
    }),
    optional: z.object({
      page: z.number().default(1),
      limit: z.number().nullable(),
      size: z.enum(['s', 'm']).optional(),
    }),
    unions: z.object({
      take: z.union([z.number(), z.literal('all')]),
      pay: z.discriminatedUnion('by', [
        z.object({ by: z.literal('card'), ref: z.string() }),
        z.object({ by: z.literal('cash'), ref: z.number(), change: z.boolean() }),
      ]),
    }),
    tree: z.object({ root: ZodNode }),
    collections: z.object({ scores: z.record(z.string(), z.number()), at: z.tuple([z.boolean(), z.number()]) }),
    opaque: z.object({ day: z.coerce.date(), id: z.coerce.bigint(), until: z.date().optional(), n: z.number() }),
    files: z.object({ photo: z.file(), more: z.array(z.file()), cv: z.file().optional() }),
  },
  ArkType: {
    order: type({
      zip: 'string',
      terms: 'boolean',
      tags: 'string[]',
      items: type({ qty: 'number.integer', gift: 'boolean' }).array(),
    }),
    optional: type({ page: 'number = 1', limit: 'number | null', 'size?': "'s' | 'm'" }),
    unions: type({
      take: "number | 'all'",
      pay: type({ by: "'card'", ref: 'string' }).or({ by: "'cash'", ref: 'number', change: 'boolean' }),
    }),
    tree: scope({ node: { n: 'number', kids: 'node[]' }, tree: { root: 'node' } }).export().tree,
    collections: type({ scores: 'Record<string, number>', at: ['boolean', 'number'] }),
    opaque: type({
      day: 'string.date.parse',
      id: type('string').pipe((text) => BigInt(text)),
      'until?': 'Date',
      n: 'number',
    }),
    files: type({ photo: 'File', more: 'File[]', 'cv?': 'File' }),
  },
  Valibot: {
    order: valibot({
      zip: v.string(),
      terms: v.boolean(),
      tags: v.array(v.string()),
      items: v.array(v.object({ qty: v.pipe(v.number(), v.integer()), gift: v.boolean() })),
    }),
    optional: valibot({
      page: v.optional(v.number(), 1),
      limit: v.nullable(v.number()),
      size: v.optional(v.picklist(['s', 'm'])),
    }),
    unions: valibot({
      take: v.union([v.number(), v.literal('all')]),
      pay: v.variant('by', [
        v.object({ by: v.literal('card'), ref: v.string() }),
        v.object({ by: v.literal('cash'), ref: v.number(), change: v.boolean() }),
      ]),
    }),
    tree: valibot({ root: ValibotNode }),
    collections: valibot({ scores: v.record(v.string(), v.number()), at: v.tuple([v.boolean(), v.number()]) }),
    opaque: valibot({
      day: v.pipe(v.string(), v.toDate()),
      id: v.pipe(v.string(), v.toBigint()),
      until: v.optional(v.date()),
      n: v.number(),
    }),
    files: valibot({ photo: v.file(), more: v.array(v.file()), cv: v.optional(v.file()) }),
  },
}

describe.each(Object.entries(LIBRARIES))('with %s', (_name, schemas) => {
  test('numbers, checkboxes and lists', async () => {
    const body = 'zip=007&tags=a&items[9].qty=2&items[3][qty]=1&items[3][gift]=0&items[3][gift]=1'
    const items = [
      { qty: 1, gift: true },
      { qty: 2, gift: false },
    ]
    expect(await read(body, schemas.order)).toStrictEqual({ zip: '007', terms: false, tags: ['a'], items })
    expect(await read('zip=&terms=on', schemas.order)).toStrictEqual({ zip: '', terms: true, tags: [], items: [] })
  })

  test('issues name inputs as the form did', async () => {
    const body = 'zip=1&zip=2&terms=maybe&items[9].qty=1,5&items[3][gift]=on&items[20].gift=on'
    expect(await keysOf(body, schemas.order)).toEqual([
      'items[20].qty',
      'items[3][qty]',
      'items[9].qty',
      'terms',
      'zip',
    ])
  })

  test('defaults, null and enums', async () => {
    expect(await read('page=&limit=&size=', schemas.optional)).toEqual({ page: 1, limit: null })
    expect(await read('page=2&limit=5&size=m', schemas.optional)).toEqual({ page: 2, limit: 5, size: 'm' })
  })

  test('unions', async () => {
    expect(await read('take=all&pay.by=card&pay.ref=007', schemas.unions)).toEqual({
      take: 'all',
      pay: { by: 'card', ref: '007' },
    })
    expect(await read('take=5&pay.by=cash&pay.ref=007', schemas.unions)).toEqual({
      take: 5,
      pay: { by: 'cash', ref: 7, change: false },
    })
  })

  test('a schema that refers to itself', async () => {
    const root = { n: 1, kids: [{ n: 2, kids: [{ n: 3, kids: [] }] }] }
    expect(await read('root.n=1&root.kids[0].n=2&root.kids[0].kids[0].n=3', schemas.tree)).toEqual({ root })
  })

  test('records and tuples', async () => {
    expect(await read('scores[0]=5&scores[1]=6&at[1]=2', schemas.collections)).toEqual({
      scores: { 0: 5, 1: 6 },
      at: [false, 2],
    })
  })

  test('dates and bigints stay text, and do not spoil the rest', async () => {
    const data = await read('day=2024-02-29&id=9007199254740993&until=&n=1', schemas.opaque)
    expect(data).toEqual({ day: new Date('2024-02-29'), id: 9007199254740993n, n: 1 })
  })

  test('files, from FormData or an upload', async () => {
    const photo = new File(['x'], 'a.png')
    const empty = new File([], 'empty.txt')
    const form = new FormData()
    form.append('photo', photo)
    form.append('more', empty)
    form.append('cv', new File([], ''))
    const upload = (options) => receive(new Request('http://localhost', { method: 'POST', body: form }), options)
    const elsewhere = await validate(await upload({ store: ({ stream }) => text(stream) }), schemas.files)
    expect(elsewhere).toMatchObject({ photo: { name: 'a.png', size: 1 }, more: [{ name: 'empty.txt', size: 0 }] })
    for (const source of [form, await upload()]) {
      const data = await validate(source, schemas.files)
      expect([await data.photo.text(), data.more.map(({ name }) => name), 'cv' in data]).toEqual([
        'x',
        ['empty.txt'],
        false,
      ])
    }
  })
})

test.each([
  [/^\p{L}+$/u, 'é'],
  [/^[\u{1F600}-\u{1F64F}]$/u, '😀'],
  [/^[\w-.]+$/, 'a-b'],
])('a value is converted under a key that matches %s', async (pattern, key) => {
  const schema = z.looseRecord(z.string().regex(pattern), z.number())
  expect(await validate([[key, '1']], schema)).toEqual({ [key]: 1 })
})
