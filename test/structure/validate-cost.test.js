// No form within the default limits may exhaust a server through its schema. Each runs in a process of its own.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import * as v from 'valibot'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { FORMS } from '../support/costly-forms.js'
import { read, refusal } from '../support/schemas.js'

const script = fileURLToPath(new URL('../support/costly-forms.js', import.meta.url))

test.each(Object.keys(FORMS))('%s: is answered within a heap of 200 MiB and an error of 100 KB', async (name) => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--max-old-space-size=200', script, name])
  const { status, errorBytes } = JSON.parse(stdout)
  expect(status).toBe(FORMS[name][2])
  expect(errorBytes).toBeLessThan(100_000)
})

const emptyRows = (count) => Array(count).fill('items[][x]=').join('&')

test('a large form gets only issues that it has', async () => {
  const schema = z.object({
    email: z.email(),
    notes: z.object({ text: z.string() }),
    items: z.array(z.object({ sku: z.string() })).min(5000),
  })
  const { issues } = await refusal(`${emptyRows(5000)}&notes.text=a&email=x`, schema)
  expect(new Set(issues.map(({ key }) => key))).toEqual(new Set(['email', 'items[][sku]', '']))
})

test('a form whose faults the schema forgives is given whole', async () => {
  const items = z.array(z.object({ sku: z.string() }).catch(null)).min(5000)
  const schema = z.object({ items, tags: z.array(z.string()).min(1), to: z.object({ a: z.string() }).nullable() })
  const data = await read(`${emptyRows(5000)}&tags=a&to.a=b`, schema)
  expect(data).toEqual({ items: Array(5000).fill(null), tags: ['a'], to: { a: 'b' } })
})

test('a rule across fields does not refuse a valid form for its unconverted values', async () => {
  const schema = z
    .object({ count: z.number(), n: z.array(z.coerce.number()) })
    .refine(({ count, n }) => count === n.length, { path: ['count'] })
  expect((await read(`count=5000${'&n=%2B1'.repeat(5000)}`, schema)).n).toHaveLength(5000)
})

test.each([
  z.object({ items: z.array(z.object({ x: z.number().catch(0) })) }),
  toStandardJsonSchema(v.object({ items: v.array(v.object({ x: v.fallback(v.number(), 0) })) })),
])('any number of values may be missing where each has a fallback', async (schema) => {
  expect(await read(emptyRows(30_000), schema)).toEqual({ items: Array(30_000).fill({ x: 0 }) })
})

test('the schema runs once, or not at all if too many values are missing', async () => {
  const check = vi.fn(() => true)
  const schema = z.object({ items: z.array(z.object({ sku: z.string() }).catch(null)) }).refine(check)
  expect((await read(emptyRows(25_000), schema)).items).toHaveLength(25_000)
  const { issues } = await refusal(emptyRows(25_001), schema)
  expect(issues[0]).toEqual({ key: 'items[][sku]', path: ['items', 0, 'sku'], message: 'Expected a value' })
  expect(check).toHaveBeenCalledOnce()
  expect((await read(emptyRows(25_001), schema, { containers: 500_000 })).items).toHaveLength(25_001)
})

const Wide = z.object(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`c${at}`, z.string()])))
test.each([
  ['keys', emptyRows(300), z.array(Wide)],
  ['JSON', `items=[${Array(300).fill('{}')}]`, z.array(Wide)],
  ['keys behind preprocess', emptyRows(300), z.preprocess((rows) => rows, z.array(Wide))],
])('a few wide rows, sent as %s, count by all that they lack', async (_name, body, items) => {
  const { issues } = await refusal(body, z.object({ items }))
  expect(issues[0]).toMatchObject({ path: ['items', 0, 'c0'], message: 'Expected a value' })
})

test('containers raises the bound on values', async () => {
  const body = `items=[${Array(200_000).fill(1)}]`
  const schema = z.object({ items: z.array(z.number()) })
  expect(await refusal(body, schema)).toMatchObject({ status: 413, option: 'containers' })
  expect((await read(body, schema, { containers: 1_000_000 })).items).toHaveLength(200_000)
})

test("a value that fails a built-in check gets the schema's own words, and no refinement runs", async () => {
  const refine = vi.fn(() => true)
  const zod = z.object({ n: z.array(z.string().min(2, 'Short').refine(refine)) })
  const valibot = toStandardJsonSchema(v.object({ n: v.array(v.pipe(v.string(), v.minLength(2, 'Short'))) }))
  for (const schema of [zod, valibot]) {
    const { issues } = await refusal(`n=ok${'&n=x'.repeat(25_001)}`, schema)
    expect(issues[0]).toEqual({ key: 'n', path: ['n', 1], message: 'Short' })
  }
  expect(refine).not.toHaveBeenCalled()
})

test.each([
  z.union([z.string().min(5), z.string().max(1)]),
  z.string().min(5).or(z.literal('x')),
  z.string().min(5).catch('x'),
  z.string().toUpperCase().regex(/^X$/).toLowerCase(),
  z.string().regex(/^X$/i),
  z.preprocess(
    (text) => text.repeat(5),
    z
      .string()
      .min(5)
      .transform(() => 'x'),
  ),
])('a large form is not refused for a check that its values need not pass (%#)', async (item) => {
  expect((await read('n=x&'.repeat(26_000), z.object({ n: z.array(item) }))).n).toEqual(Array(26_000).fill('x'))
})

test('objects that the JSON Schema does not describe come out as ordinary ones', async () => {
  const { items } = await read(emptyRows(20_000), z.object({ items: z.any() }))
  expect(items).toStrictEqual(Array(20_000).fill({ x: '' }))
  expect(Object.getPrototypeOf(items[0])).toBe(Object.prototype)
})

const valibotItem = (n) => toStandardJsonSchema(v.object({ items: v.array(v.object({ n })) }))
const zodItem = (n) => z.object({ items: z.array(z.object({ n })) })
test.each([
  ['n]=%2B5', zodItem(z.coerce.number()), 5],
  ['n]=X', zodItem(z.coerce.boolean()), true],
  ['x]=', zodItem(z.stringbool().catch(false)), false],
  [
    'n]=n/a',
    zodItem(
      z
        .email()
        .transform((text) => text.length)
        .catch(0),
    ),
    0,
  ],
  ['n]=n/a', valibotItem(v.fallback(v.pipe(v.number(), v.minValue(1)), 1)), 1],
  ['n]=A', valibotItem(v.pipe(v.string(), v.toLowerCase(), v.values(['a']))), 'a'],
])('a large form of items[][%s passes where its schema mends each value (%#)', async (field, schema, n) => {
  expect((await read(`items[][${field}&`.repeat(26_000), schema)).items).toEqual(Array(26_000).fill({ n }))
})

test('a large form may have keys that the schema drops, and JSON values that it coerces', async () => {
  const schema = z.object({ n: z.array(z.coerce.number()) })
  const unknown = Array.from({ length: 26_000 }, (_, at) => `other${at}[a]=1`).join('&')
  expect(await read(`${unknown}&n=[${Array(26_000).fill('null')}]`, schema)).toEqual({ n: Array(26_000).fill(0) })
})
