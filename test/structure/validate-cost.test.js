// No form within the default limits may exhaust a server through its schema. Each runs in a process of its own.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import * as v from 'valibot'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { z as z3 } from 'zod/v3'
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

test.each([
  ['Zod', z.object({ items: z.array(z.object({ sku: z.string() }).catch(null)) })],
  ['Zod 3', z3.object({ items: z3.array(z3.object({ sku: z3.string() }).catch(null)) })],
  ['Valibot', toStandardJsonSchema(v.object({ items: v.array(v.fallback(v.object({ sku: v.string() }), null)) }))],
])('%s: any number of rows may be faulty where each has a fallback', async (_name, schema) => {
  expect(await read(emptyRows(60_000), schema)).toEqual({ items: Array(60_000).fill(null) })
})

test.each([
  ['Zod', z.object({ items: z.array(z.union([z.object({ n: z.literal(true) }), z.object({})])) })],
  [
    'Valibot',
    toStandardJsonSchema(v.object({ items: v.array(v.union([v.object({ n: v.literal(true) }), v.object({})])) })),
  ],
  ['ArkType', type({ items: type({ n: 'true' }).or({ 'm?': 'string' }).array() })],
])('%s: rows may fit another member of a union than their keys suggest', async (_name, schema) => {
  expect((await read('items[][n]=maybe&'.repeat(60_000), schema)).items).toHaveLength(60_000)
})

test('a schema that cannot be metered runs once, or not at all if too many values are missing', async () => {
  const row = { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] }
  const input = () => ({ type: 'object', properties: { items: { type: 'array', items: row } } })
  const validate = vi.fn((value) => ({ value }))
  const schema = { '~standard': { version: 1, vendor: 'lenient', validate, jsonSchema: { input } } }
  expect((await read(emptyRows(25_000), schema)).items).toHaveLength(25_000)
  const { issues } = await refusal(emptyRows(25_001), schema)
  expect(issues[0]).toEqual({ key: 'items[][sku]', path: ['items', 0, 'sku'], message: 'Expected a value' })
  expect(validate).toHaveBeenCalledOnce()
  expect((await read(emptyRows(25_001), schema, { containers: 500_000 })).items).toHaveLength(25_001)
})

const Wide = type(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`c${at}`, 'string'])))
test.each([
  ['keys', emptyRows(300)],
  ['JSON', `items=[${Array(300).fill('{}')}]`],
])('a few wide rows, sent as %s, count by all that they lack', async (_name, body) => {
  const { issues } = await refusal(body, type({ items: Wide.array() }))
  expect(issues[0]).toMatchObject({ path: ['items', 0, 'c0'], message: 'Expected a value' })
})

test('containers raises the bound on values', async () => {
  const body = `items=[${Array(200_000).fill(1)}]`
  const schema = z.object({ items: z.array(z.number()) })
  expect(await refusal(body, schema)).toMatchObject({ status: 413, option: 'containers' })
  expect((await read(body, schema, { containers: 1_000_000 })).items).toHaveLength(200_000)
})

test('containers raises the bound on work', async () => {
  const options = Array.from({ length: 100 }, (_, at) => [`c${at}`, z.string().optional()])
  const schema = z.object({ items: z.array(z.object(Object.fromEntries(options))) })
  expect(await refusal(emptyRows(40_000), schema)).toMatchObject({ status: 413, option: 'containers' })
  expect((await read(emptyRows(40_000), schema, { containers: 500_000 })).items).toHaveLength(40_000)
})

test.each([
  ['Zod', z.object({ n: z.array(z.string().min(2, 'Short')) })],
  ['Zod 3', z3.object({ n: z3.array(z3.string().min(2, 'Short')) })],
  ['Valibot', toStandardJsonSchema(v.object({ n: v.array(v.pipe(v.string(), v.minLength(2, 'Short'))) }))],
  ['ArkType', type({ n: type('string >= 2').configure({ message: 'Short' }).array() })],
])("%s: a form with very many faults gets the schema's own words for the first", async (_name, schema) => {
  const { issues, message } = await refusal(`n=ok${'&n=x'.repeat(50_000)}`, schema)
  expect(issues[0]).toEqual({ key: 'n', path: ['n', 1], message: 'Short' })
  expect(new Set(issues.slice(0, -1).map((issue) => issue.message))).toEqual(new Set(['Short']))
  expect(issues.at(-1)).toEqual({ key: '', path: [], message: 'More issues were left out' })
  expect(message).toMatch(/and more that were left out/)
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
