// No form within the default limits may exhaust a server through its schema. Each runs in a process of its own.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { FORMS } from './support/costly-forms.js'
import { read, refusal } from './support/schemas.js'

const script = fileURLToPath(new URL('support/costly-forms.js', import.meta.url))

test.each(Object.keys(FORMS))('%s: is answered within a heap of 200 MiB and an error of 100 KB', async (name) => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--max-old-space-size=200', script, name])
  const { status, errorBytes } = JSON.parse(stdout)
  expect(status).toBe(FORMS[name][2])
  expect(errorBytes).toBeLessThan(100_000)
})

const emptyRows = (count) => Array(count).fill('items[][x]=').join('&')

test('a form that is checked in part gets only issues that the whole has', async () => {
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

test('a rule across fields does not refuse a valid form for what a sample lacks', async () => {
  const schema = z
    .object({ count: z.number(), n: z.array(z.coerce.number()) })
    .refine(({ count, n }) => count === n.length, { path: ['count'] })
  expect((await read(`count=5000${'&n=%2B1'.repeat(5000)}`, schema)).n).toHaveLength(5000)
})

test('containers raises the bound on values', async () => {
  const body = `items=[${Array(200_000).fill(1)}]`
  const schema = z.object({ items: z.array(z.number()) })
  expect(await refusal(body, schema)).toMatchObject({ status: 413, option: 'containers' })
  expect((await read(body, schema, { containers: 1_000_000 })).items).toHaveLength(200_000)
})
