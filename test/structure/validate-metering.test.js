// A costly form is checked under a meter, and the schema has to do the same as without one.
import { execFile } from 'node:child_process'
import { setImmediate } from 'node:timers/promises'
import { promisify } from 'node:util'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import fc from 'fast-check'
import { validate } from 'formtap'
import * as v from 'valibot'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { z as z3 } from 'zod/v3'
import { read, refusal } from '../support/schemas.js'

const isShort = async (text) => text.length < 2
const parse = (text) => JSON.parse(text)

/** Every kind of part that Zod 3 and Zod 4 spell alike. */
function zodKinds(z) {
  const Row = z.object({ a: z.string().min(2), b: z.number().optional() })
  const Shared = z.object({ a: z.string().refine(isShort, 'Long'), b: Row.optional() })
  const Tree = z.lazy(() => z.object({ a: z.string().optional(), b: z.array(Tree).optional() }))
  return [
    z.array(Row).min(1),
    Row.strict(),
    Row.catchall(z.string()),
    Row.refine(({ b }) => b !== 1, 'Not one'),
    z.record(z.string().max(1), Row),
    z.tuple([z.string()]).rest(Row),
    z.union([Row, z.array(z.string()), z.null()]),
    z.discriminatedUnion('a', [z.object({ a: z.literal('x') }), Row.extend({ a: z.literal('xy') })]),
    z.intersection(Row, z.object({ c: z.boolean().default(true) })),
    z.array(Row.catch({ a: 'caught' })).readonly(),
    z.array(z.string().refine(isShort, 'Long')),
    z.array(z.enum(['x', 'xy']).nullable()).transform(async (items) => items.length),
    z.preprocess((value) => [value].flat(), z.array(z.coerce.number())),
    z.array(z.instanceof(Date)),
    z.object({
      a: z
        .string()
        .transform((text) => text.length)
        .brand(),
    }),
    z.union([z.object({ a: z.literal('x'), b: Shared }), z.object({ a: z.literal('xy'), b: Shared })]),
    Tree,
  ]
}

function valibotKinds() {
  const Row = v.object({ a: v.pipe(v.string(), v.minLength(2)), b: v.optional(v.number(), 7) })
  const Tree = v.lazy(() => v.object({ a: v.optional(v.string()), b: v.optional(v.array(Tree)) }))
  return [
    v.pipe(v.array(Row), v.minLength(1)),
    v.strictObject(Row.entries),
    v.objectWithRest(Row.entries, v.string()),
    v.partial(Row),
    v.record(v.pipe(v.string(), v.maxLength(1)), Row),
    v.tupleWithRest([v.string()], Row),
    v.union([Row, v.array(v.string()), v.null()]),
    v.variant('a', [v.object({ a: v.literal('x') }), v.object({ a: v.literal('xy'), b: v.number() })]),
    v.intersect([Row, v.object({ c: v.optional(v.boolean(), true) })]),
    v.array(v.fallback(Row, { a: 'caught' })),
    v.arrayAsync(v.pipeAsync(v.string(), v.checkAsync(isShort, 'Long'))),
    v.message(v.array(Row), 'Wrong'),
    v.lazyAsync(async () => v.array(Row)),
    Tree,
  ]
}

const Nested = z.object({
  a: z.string(),
  get b() {
    return z.array(Nested).optional()
  },
})
const zodForm = (z) => (kind) => z.object({ json: z.string().transform(parse).pipe(kind) })
const LIBRARIES = {
  Zod: () => [...zodKinds(z), Nested, z.json(), z.compile(z.array(z.object({ a: z.string() })))].map(zodForm(z)),
  'Zod 3': () => zodKinds(z3).map(zodForm(z3)),
  'zod/mini': () =>
    [mini.array(mini.object({ a: mini.string() })), mini.record(mini.string(), mini.catch(mini.number(), 0))].map(
      (kind) => mini.object({ json: mini.pipe(mini.pipe(mini.string(), mini.transform(parse)), kind) }),
    ),
  Valibot: () => valibotKinds().map((kind) => v.objectAsync({ json: v.pipeAsync(v.string(), v.parseJson(), kind) })),
}

const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('x', 'xy', '3', 1, 2, null, true),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.record({ a: fc.constantFrom('x', 'xy', 1), b: tie('value'), cd: tie('value') }, { requiredKeys: [] }),
  ),
}))
const spell = ({ path = [], message }) => `${path.map((step) => step?.key ?? step).join('.')}: ${message}`

test.each(Object.keys(LIBRARIES))(
  '%s: a metered schema gives the output and the issues of a plain one',
  async (name) => {
    const [plain, metered] = [LIBRARIES[name](), LIBRARIES[name]()]
    const outcomes = new Set()
    await fc.assert(
      fc.asyncProperty(anyValue, async (value) => {
        // So much text makes the form a costly one.
        const json = JSON.stringify(value).padEnd(10_000)
        for (const [at, schema] of plain.entries()) {
          const expected = await schema['~standard'].validate({ json })
          outcomes.add(`${at} ${expected.issues ? 'fails' : 'passes'}`)
          if (!expected.issues) expect(await read(`json=${json}`, metered[at])).toEqual(expected.value)
          else {
            const { issues } = await refusal(`json=${json}`, metered[at])
            expect(issues.map(spell).sort()).toEqual(expected.issues.map(spell).sort())
          }
        }
      }),
      {
        numRuns: 300,
        seed: 1,
        examples: [
          [[{ a: 'xy' }]],
          [{ a: 'xy' }],
          [['x']],
          [[]],
          [{}],
          [{ a: 'xy', b: { a: 'x' } }],
          [{ a: 'xy', b: { a: 'xy' } }],
        ],
      },
    )
    for (const at of plain.keys()) expect(outcomes).toContain(`${at} passes`)
  },
)

/** Each gives a schema for a list of checked texts, with a rule on the whole list. */
const LISTS = {
  Zod: (item, whole) => z.object({ n: z.array(z.string().refine(item, 'Bad')).refine(whole) }),
  'Zod 3': (item, whole) => z3.object({ n: z3.array(z3.string().refine(item, 'Bad')).refine(whole) }),
  Valibot: (item, whole) =>
    v.objectAsync({ n: v.pipeAsync(v.arrayAsync(v.pipeAsync(v.string(), v.checkAsync(item, 'Bad'))), v.check(whole)) }),
}
const numbers = Array.from({ length: 30_000 }, (_, at) => String(at))
const longList = numbers.map((number) => `n=${number}`).join('&')

describe.each(Object.entries(LISTS))('%s', (_name, listOf) => {
  test('async checks of a long list start in order, once each, and only some at a time', async () => {
    const seen = []
    let pending = 0
    let mostPending = 0
    const check = async (text) => {
      seen.push(text)
      mostPending = Math.max(mostPending, ++pending)
      await setImmediate()
      return pending-- > 0
    }
    expect(await read(longList, listOf(check, Boolean))).toEqual({ n: numbers })
    expect(seen).toEqual(numbers)
    expect(mostPending).toBeGreaterThan(100)
    expect(mostPending).toBeLessThanOrEqual(200)
  })

  test('async checks of a short list all start before any has to end', async () => {
    let release
    const all = new Promise((resolve) => {
      release = resolve
    })
    const check = (text) => {
      if (text === '9') release(true)
      return all
    }
    const body = `${longList.slice(0, 39)}&other=${'x'.repeat(10_000)}`
    expect(await read(body, listOf(check, Boolean))).toEqual({ n: numbers.slice(0, 10) })
  })

  test('a few faults among many items are all reported', async () => {
    const { issues } = await refusal(
      longList,
      listOf(async (text) => !text.endsWith('9999'), Boolean),
    )
    expect(issues.map(spell)).toEqual(['n.9999: Bad', 'n.19999: Bad', 'n.29999: Bad'])
  })

  test('a list gives up after many faults, and no rule sees the items that were not checked', async () => {
    const [item, whole] = [vi.fn(async () => false), vi.fn(() => true)]
    const { issues } = await refusal(longList, listOf(item, whole))
    expect(item.mock.calls.length).toBeLessThan(2000)
    expect(whole).not.toHaveBeenCalled()
    expect(issues.at(-1).message).toBe('More issues were left out')
  })

  test.each(['0', '1', '20000'])('a check that rejects at item %s rejects the call, and nothing else', async (bad) => {
    const failure = new Error('The database is down')
    const check = async (text) => text !== bad || Promise.reject(failure)
    await expect(read(longList, listOf(check, Boolean))).rejects.toBe(failure)
  })

  test('forms that are checked at the same time do not disturb each other', async () => {
    const schema = listOf(async (text) => text !== 'x', Boolean)
    const [good, bad] = await Promise.all([read(longList, schema), refusal('n=x&'.repeat(30_000), schema)])
    expect(good).toEqual({ n: numbers })
    expect(bad.status).toBe(422)
  })

  test("the application's own calls of the schema still get every issue", async () => {
    const schema = listOf((text) => text !== 'x', Boolean)
    await refusal('n=x&'.repeat(30_000), schema)
    expect((await schema['~standard'].validate({ n: Array(3000).fill('x') })).issues).toHaveLength(3000)
  })
})

test('a list that gives up inside a fallback does not fail the form', async () => {
  const schema = z.object({ n: z.array(z.email()).catch([]), other: z.string() })
  expect(await read(`${longList}&other=a`, schema)).toEqual({ n: [], other: 'a' })
  expect((await refusal(longList, schema)).issues.map(({ key }) => key)).toEqual(['other', ''])
})

test('a list that gives up with room left in the error says that issues were left out', async () => {
  const options = Array.from({ length: 40 }, (_, at) => [`c${at}`, z.string().optional()])
  const schema = z.object({ items: z.array(z.object({ ...Object.fromEntries(options), n: z.number() })) })
  const { issues } = await refusal(`items[][n]=x${'&items[][n]=1'.repeat(50_000)}`, schema)
  expect(issues.map(({ key }) => key)).toEqual(['items[][n]', ''])
})

test('each row gets a default of its own', async () => {
  const schema = z.object({ items: z.array(z.object({ tags: z.array(z.string()).default(() => []) })) })
  const { items } = await read('items[][x]=&'.repeat(30_000), schema)
  expect(new Set(items.map(({ tags }) => tags)).size).toBe(30_000)
})

test('a list that gives up inside a union says that issues were left out', async () => {
  const { issues } = await refusal(longList, z.object({ n: z.array(z.email()).or(z.literal('')) }))
  expect(issues.map(({ key }) => key)).toEqual(['n', ''])
})

test('a refinement that runs in spite of issues does not see the items that were not checked', async () => {
  const whole = vi.fn(() => true)
  await refusal(longList, z.object({ n: z.array(z.email()) }).refine(whole, { when: () => true }))
  expect(whole).not.toHaveBeenCalled()
})

test('a record may have one schema for its keys and its values', async () => {
  const Id = z.int().nonnegative()
  const schema = z.object({ to: z.record(Id, Id) })
  const body = numbers.map((number) => `to[${number}]=7`).join('&')
  expect(Object.keys((await read(body, schema)).to)).toEqual(numbers)
  expect((await refusal(`${body}&to[30000]=x`, schema)).issues.map(({ key }) => key)).toEqual(['to[30000]'])
})

test('a check that rejects in a record of Zod 3, which awaits its values in turn, rejects only the call', async () => {
  const failure = new Error('The database is down')
  const schema = z3.record(z3.string().refine(async (text) => text !== '300' || Promise.reject(failure)))
  await expect(read(numbers.map((number) => `k${number}=${number}`).join('&'), schema)).rejects.toBe(failure)
  // Vitest fails the run on a rejection that is still unhandled after this turn.
  await setImmediate()
})

test('the lists in a batch of rows share its size', async () => {
  let pending = 0
  let mostPending = 0
  const check = async () => {
    mostPending = Math.max(mostPending, ++pending)
    await setImmediate()
    return pending-- > 0
  }
  const schema = z.object({ n: z.array(z.array(z.string().refine(check))) })
  await read(numbers.map((number) => `n[${number % 150}][]=a`).join('&'), schema)
  expect(mostPending).toBeGreaterThan(100)
  expect(mostPending).toBeLessThan(2000)
})

test('a lazy part of Zod 3 is asked again for each form', async () => {
  let allowed = 'a'
  const schema = z3.object({ n: z3.lazy(() => z3.literal(allowed)) })
  const first = read('n=a', schema)
  allowed = 'b'
  expect(await Promise.all([first, read('n=b', schema)])).toEqual([{ n: 'a' }, { n: 'b' }])
})

test("ArkType runs a narrow once for each value of a large valid form, and keeps a file's identity", async () => {
  const narrow = vi.fn(() => true)
  const file = new File(['a'], 'a.txt')
  const schema = type({ n: type('string').narrow(narrow).array(), file: 'File' })
  const data = await validate([...numbers.map((number) => ['n', number]), ['file', file]], schema)
  expect(data.file).toBe(file)
  expect(narrow).toHaveBeenCalledTimes(numbers.length)
})

test('a schema that is derived from a metered one of Valibot is checked by its own members', async () => {
  const Base = v.object({ name: v.optional(v.string()), role: v.optional(v.string()) })
  const check = (row) => read('items[][role]=admin&'.repeat(600), v.object({ items: v.array(row) }))
  await check(Base)
  await expect(check(v.message(v.required(Base), 'Bad row'))).rejects.toMatchObject({ status: 422 })
  expect((await check(v.config(v.omit(Base, ['role']), { abortEarly: true }))).items[0]).toEqual({})
})

test("a cache of Valibot's keeps no outcome of a list that gave up", async () => {
  const cached = v.cache(v.pipe(v.string(), v.parseJson(), v.array(v.number())))
  const json = JSON.stringify(Array(3000).fill('x'))
  await refusal(`json=${json}`, v.object({ json: cached }))
  expect(v.safeParse(cached, json).issues).toHaveLength(3000)
})

test('a frozen schema of Valibot is run as it is', async () => {
  const schema = v.object({ n: Object.freeze(v.lazy(() => v.array(v.string()))) })
  expect(await read(longList, schema)).toEqual({ n: numbers })
})

test("ArkType's narrows see the whole form, and its own calls still get every issue", async () => {
  const schema = type({
    banned: 'string',
    n: type('string')
      .narrow((text, { root }) => text !== root.banned)
      .array(),
  })
  expect((await refusal(`banned=7&${longList}`, schema)).issues.map(({ path }) => path)).toEqual([['n', 7]])
  expect(schema({ banned: 'x', n: Array(3000).fill('x') }).count).toBe(3000)
})

test('the ES module and the CommonJS build can meter the same schema', async () => {
  const script = `
    const { z } = require('zod')
    let messages = 0
    const schema = z.object({ n: z.array(z.number({ error: () => String(++messages) })) })
    import('formtap').then(async (module) => {
      for (const { decode, validate } of [require('formtap'), module, require('formtap'), module])
        await validate(decode('n=x&'.repeat(30000)), schema).catch(() => {})
      console.log(messages)
    })`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=commonjs', '-e', script], { env: {} })
  expect(stdout).toBe('4000\n')
})

test("Valibot's global options hold in a metered run", async () => {
  const schema = toStandardJsonSchema(v.object({ n: v.array(v.pipe(v.string(), v.minLength(6), v.email())) }))
  v.setGlobalConfig({ abortEarly: true })
  const { issues } = await refusal(longList, schema).finally(v.deleteGlobalConfig)
  expect(issues).toHaveLength(1)
})

test('schemas that zod/compile has compiled are metered too', async () => {
  const script = `
    await import('zod/compile')
    const { z } = await import('zod')
    const { decode, validate } = await import('formtap')
    let messages = 0
    const schema = z.object({ n: z.array(z.object({ a: z.number({ error: () => String(++messages) }) })) })
    for (const body of ['n[][a]=x&', 'n[][a]=1&', 'n[][a]=x&']) await validate(decode(body.repeat(30000)), schema).catch(() => {})
    console.log(messages, schema.parse({ n: [{ a: 1 }] }).n.length)`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env: {} })
  expect(stdout).toBe('2000 1\n')
})
