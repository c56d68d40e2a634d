// Forms that are costly to validate, within the default limits of `collect` over HTTP.
// `node test/support/costly-forms.js NAME` validates one with the build, and prints the outcome and the cost as JSON.
import { fileURLToPath } from 'node:url'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { scope, type } from 'arktype'
import * as v from 'valibot'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { z as z3 } from 'zod/v3'

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const repeat = (count, make) => () => times(count, make).join('&')
const json = (count, item) => () => `items=[${times(count, () => item)}]`
const columns = (schema, count = 20) => Object.fromEntries(times(count, (at) => [`c${at}`, schema]))
const table = (row) => z.object({ items: z.array(row) })

const Row = z.object(columns(z.string()))
const Node = z.object({ ...columns(z.string()), kids: z.array(z.lazy(() => Node)) })
// Only the schema can tell that 9 is too much.
const digit = z.number().max(5)
const Chain = z.object({
  n: digit.optional(),
  list: z.array(digit).optional(),
  k: z.lazy(() => Chain).optional(),
})
const Link = z.object({ ...columns(z.string()), k: z.lazy(() => Link).optional() })
const deep = '[k]'.repeat(30)
const emptyRows = repeat(100_000, () => 'items[][x]=')
const badNumbers = repeat(100_000, () => 'items[][n]=x')
const someEmptyRows = repeat(9900, () => 'items[][x]=')
const zod3 = (row) => z3.object({ items: z3.array(z3.object(row)) })
const Zod3 = zod3(columns(z3.string()))
const tableOf = (cell) => table(z.object(columns(cell)))
const Password = z.string().min(8).regex(/\d/).regex(/[A-Z]/).regex(/^.{2}/)
const Word = v.pipe(v.string(), v.minLength(8), v.regex(/\d/), v.regex(/[A-Z]/), v.regex(/^.{2}/))
const Kinds = times(20, (at) => z.object({ ...columns(z.string()), kind: z.literal(`kind${at}`) }))
const Tagged = z.discriminatedUnion('kind', [...Kinds, z.object({ kind: z.literal('none') })])
const Mini = mini.object({ items: mini.array(mini.object(columns(mini.string()))) })
const Preprocessed = table(z.object(columns(z.preprocess((text) => text, z.string()))))
const numbers = z.object({ n: z.number() })
const valibot = (row) => toStandardJsonSchema(v.object({ items: v.array(v.object(row)) }))
const bareValibot = (row) => v.object({ items: v.array(v.object(row)) })
const asyncValibot = (row) => v.objectAsync({ items: v.arrayAsync(v.objectAsync(row)) })
const arkType = (row) => type({ items: type(row).array() })
const rows = (cell) => repeat(100_000, () => `items[][n]=${cell}`)
const fullRows = (cell) => repeat(100_000, (at) => `items[${Math.floor(at / 20)}][c${at % 20}]=${cell}`)
const choices = times(250, (at) => `choice${at}`)
const isFree = async (text) => text === 'free'
const Free = z.object({ n: z.string().refine(isFree) })
const Password3 = z3.string().min(8, 'Short').regex(/\d/, 'Digit').regex(/[A-Z]/, 'Capital').regex(/^.{2}/, 'Two')
const ArkChain = scope({ chain: { 'n?': 'number <= 5', 'list?': '(number <= 5)[]', 'k?': 'chain' } }).export().chain
// A union tries each of these in turn, at every level.
const fork = ({ object, union, lazy, literal, optional }) => {
  const node = lazy(() => union(times(3, (at) => object({ k: optional(node), kind: literal(`kind${at}`) }))))
  return node
}
const Fresh3 = z3.lazy(() => z3.object(Object.fromEntries(times(20, (at) => [`c${at}`, z3.string().optional()]))))
const Category3 = z3.lazy(() => z3.object({ name: z3.string().optional(), kids: z3.array(Category3).optional() }))
const ValibotRows = bareValibot(columns(v.string()))
const FreshValibot = v.lazy(() => v.object(Object.fromEntries(times(20, (at) => [`c${at}`, v.optional(v.string())]))))
const Branching = z.object({
  ...columns(z.string()),
  l: z.lazy(() => Branching).optional(),
  r: z.lazy(() => Branching).optional(),
})
const leaves = repeat(2 ** 16, (at) => `${[...at.toString(2).padStart(16, '0')].map((bit) => 'lr'[bit]).join('.')}.x=`)
const grid = (cell) => repeat(100_000, (at) => `items[${Math.floor(at / 316)}][]=${cell}`)
const jsonText = z.string().transform((text) => JSON.parse(text))

/** The body, the schema and the status of the answer. */
export const FORMS = {
  'empty rows': [emptyRows, table(Row), 422],
  'empty rows, Valibot': [emptyRows, valibot(columns(v.string())), 422],
  'empty rows, ArkType': [emptyRows, type({ items: type(columns('string')).array() }), 422],
  'empty rows in a union': [emptyRows, z.union([table(Row), numbers]), 422],
  'empty rows behind preprocess': [emptyRows, z.preprocess((form) => form, table(Row)), 422],
  'empty rows, Zod 3': [emptyRows, Zod3, 422],
  'fewer empty rows, Zod 3': [someEmptyRows, Zod3, 422],
  'few empty rows, Zod 3': [repeat(4900, () => 'items[][x]='), Zod3, 422],
  'few wide rows, Zod 3': [repeat(2000, () => 'items[][x]='), zod3(columns(z3.string(), 200)), 422],
  'empty rows, bare Valibot': [emptyRows, v.object({ items: v.array(v.object(columns(v.string()))) }), 422],
  'empty rows of defaults that are refused': [emptyRows, tableOf(z.string().default('').pipe(z.string().min(1))), 422],
  'empty rows of defaults that are refused, Valibot': [emptyRows, valibot(columns(v.optional(Word, ''))), 422],
  'empty rows of refined options': [emptyRows, tableOf(z.string().optional().refine(Boolean)), 413],
  'rows that fit no member of a union': [repeat(100_000, () => 'items[][kind]=x'), table(z.union(Kinds)), 413],
  'objects in place of choices': [emptyRows, table(z.union(times(12, (at) => z.literal(`c${at}`)))), 422],
  'numbers in place of choices': [json(99_000, '1'), table(z.enum(times(250, (at) => `c${at}`))), 422],
  'empty rows of members that are caught': [emptyRows, tableOf(z.string().catch('')), 413],
  'empty rows of defaults, ArkType': [emptyRows, type({ items: type(columns("string = ''")).array() }), 413],
  'valid rows of nullable options': [
    repeat(25_000, () => 'items[][x]='),
    tableOf(z.string().optional().nullable()),
    200,
  ],
  'valid rows of a union': [
    repeat(100_000, () => 'items[][kind]=none'),
    table(z.union([z.object({ kind: z.literal('none') }), ...Kinds])),
    200,
  ],
  'bad passwords': [badNumbers, table(z.object({ n: Password })), 422],
  'fewer bad passwords': [repeat(19_900, () => 'items[]=x'), table(Password), 422],
  'bad passwords with a refinement': [badNumbers, table(z.object({ n: Password.refine(Boolean).optional() })), 422],
  'bad passwords, Valibot': [badNumbers, valibot({ n: Word }), 422],
  'values that an async refinement refuses': [
    repeat(100_000, () => 'items[]=a'),
    table(z.string().refine(async () => false)),
    422,
  ],
  'valid table, Zod 3': [repeat(100_000, () => 'items[][n]=x'), zod3({ n: z3.string() }), 200],
  'valid table of options': [badNumbers, table(z.object({ ...columns(z.string().optional()), n: z.string() })), 200],
  'valid tagged rows': [repeat(100_000, () => 'items[][kind]=none'), table(Tagged), 200],
  'valid passwords': [repeat(100_000, () => 'items[][n]=Passw0rd'), table(z.object({ n: Password })), 200],
  'empty rows, zod/mini': [emptyRows, Mini, 422],
  'fewer empty rows, zod/mini': [someEmptyRows, Mini, 422],
  'empty rows behind a pipe': [emptyRows, table(z.unknown().pipe(Row)), 422],
  'empty rows of preprocessed members': [emptyRows, Preprocessed, 422],
  'fewer empty rows of preprocessed members': [someEmptyRows, Preprocessed, 422],
  'empty rows in a record': [repeat(100_000, (at) => `r${at}[x]=`), z.record(z.string(), Row), 422],
  'empty rows as JSON': [json(40_000, '{}'), table(Row), 422],
  'rows of unticked boxes': [emptyRows, table(z.object(columns(z.literal(true), 9))), 422],
  'rows of empty lists': [emptyRows, table(z.object(columns(z.array(z.string()).min(1), 9))), 422],
  'rows of unsent objects': [emptyRows, table(z.object(columns(z.object(columns(z.boolean()))))), 413],
  'recursive lists': [repeat(4000, () => `${'kids[][kids]'}${'[][kids]'.repeat(14)}[][x]=`), Node, 422],
  'recursive objects': [repeat(8000, () => `items[]${deep}[x]=`), table(Link), 422],
  'too many levels in all': [repeat(100_000, () => `items[]${deep}[x]=`), table(Chain), 413],
  'bad numbers': [badNumbers, table(numbers), 422],
  'bad choices': [badNumbers, table(z.object({ n: z.union(times(20, (at) => z.literal(at))) })), 422],
  'bad numbers, Valibot': [badNumbers, valibot({ n: v.number() }), 422],
  'bad numbers, ArkType': [badNumbers, type({ items: type({ n: 'number' }).array() }), 422],
  'bad addresses': [badNumbers, table(z.object({ n: z.email().min(5) })), 422],
  'more issues than fit on the stack': [
    repeat(70_000, () => 'items[0][to]=x'),
    table(z.object({ to: z.array(z.string().refine(Number).refine(Number)) })),
    422,
  ],
  'bad addresses, ArkType': [badNumbers, type({ items: type({ n: 'string.email' }).array() }), 422],
  'bad addresses as JSON': [
    json(1, `{"to":[${times(99_000, () => '"x"')}]}`),
    table(z.object({ to: z.array(z.email()) })),
    422,
  ],
  'bad values in deep rows': [repeat(550, () => `items[]${deep}[n]=9`), table(Chain), 422],
  'many deep rows': [repeat(8000, () => `items[]${deep}[n]=9`), table(Chain), 422],
  'bad values at every level': [
    repeat(10_000, (at) => `items[${Math.floor(at / 26)}]${'[k]'.repeat(at % 26)}[n]=9`),
    table(Chain),
    422,
  ],
  'bad values at a middling depth': [repeat(99_000, () => `items[0]${'[k]'.repeat(2)}[list][]=9`), table(Chain), 422],
  'bad values in one deep list': [repeat(8800, () => `items[0]${'[k]'.repeat(28)}[list][]=9`), table(Chain), 422],
  'forgiven rows before empty ones': [
    repeat(100_000, (at) => (at < 2000 ? 'first[][x]=' : 'items[][x]=')),
    z.object({ first: z.array(Row).catch([]), items: z.array(Row) }),
    422,
  ],
  'bad JSON': [repeat(100_000, () => 'items[]={'), table(Row), 422],
  'wrong types as JSON': [json(99_000, '0'), table(Row), 422],
  'huge JSON': [json(10_000_000, '{}'), table(Row), 413],
  'sparse records': [repeat(100_000, () => 'items[][1000]=1'), table(z.record(z.string(), z.number())), 413],
  'valid table': [fullRows('a'), table(Row), 200],
  'valid checkboxes': [emptyRows, table(z.object(columns(z.boolean(), 9))), 200],
  'valid lists': [emptyRows, table(z.object(columns(z.array(z.string()), 9))), 200],
  'valid deep rows': [repeat(550, () => `items[]${deep}[n]=1`), table(Chain), 200],
  'valid rows of async refinements': [rows('free'), table(Free), 200],
  'rows that an async refinement refuses': [rows('taken'), table(Free), 422],
  'a last row that an async refinement refuses': [
    () => `${'items[][n]=free&'.repeat(99_999)}items[][n]=x`,
    table(Free),
    422,
  ],
  'valid grid of async refinements': [grid('free'), table(z.array(Free.shape.n)), 200],
  'valid record of async refinements': [repeat(100_000, (at) => `r${at}[n]=free`), z.record(z.string(), Free), 200],
  'valid table of async refinements, Zod 3': [fullRows('free'), zod3(columns(z3.string().refine(isFree))), 200],
  'too many rows of async refinements, Zod 3': [rows('free'), zod3({ n: z3.string().refine(isFree) }), 413],
  'empty rows of refined options, Zod 3': [
    emptyRows,
    zod3(
      columns(
        z3
          .string()
          .optional()
          .refine(() => true),
      ),
    ),
    413,
  ],
  'rows that an async refinement refuses, Zod 3': [rows('taken'), zod3({ n: z3.string().refine(isFree) }), 422],
  'valid rows of async checks, Valibot': [
    rows('free'),
    asyncValibot({ n: v.pipeAsync(v.string(), v.checkAsync(isFree)) }),
    200,
  ],
  'empty rows, async Valibot': [emptyRows, asyncValibot(columns(v.string())), 422],
  'empty rows of options, async Valibot': [emptyRows, asyncValibot(columns(v.optional(v.string()))), 413],
  'empty rows, Valibot with its own options': [
    emptyRows,
    v.config(bareValibot(columns(v.string())), { abortPipeEarly: true }),
    422,
  ],
  'empty rows behind a transform, Valibot': [
    emptyRows,
    toStandardJsonSchema(
      v.pipe(
        v.unknown(),
        v.transform((form) => form),
        bareValibot(columns(v.string())),
      ),
    ),
    422,
  ],
  'empty rows, compiled Zod': [emptyRows, z.compile(table(Row)), 422],
  'empty rows behind a morph, ArkType': [
    emptyRows,
    arkType(type('unknown').pipe((row) => row, type(columns('string')))),
    422,
  ],
  'values outside a large enum, Zod 3': [rows('x'), zod3({ n: z3.enum(choices) }), 422],
  'values outside a large enum, bare Valibot': [rows('x'), bareValibot({ n: v.picklist(choices) }), 422],
  'values outside a large enum, ArkType': [rows('x'), arkType({ n: type.enumerated(...choices) }), 422],
  'values outside a large enum that are caught': [
    rows('x'),
    table(z.object({ n: z.enum(choices).catch('choice0') })),
    413,
  ],
  'values outside a large enum that are caught, Zod 3': [
    rows('x'),
    zod3({ n: z3.enum(choices).catch('choice0') }),
    413,
  ],
  'bad passwords, Zod 3': [badNumbers, zod3({ n: Password3 }), 422],
  'bad passwords, bare Valibot': [badNumbers, bareValibot({ n: Word }), 422],
  'bad passwords, ArkType': [badNumbers, arkType({ n: type('string >= 8').and(/\d/).and(/[A-Z]/).and(/^.{2}/) }), 422],
  'bad values in one deep list, ArkType': [
    repeat(100_000, () => `items[0]${'[k]'.repeat(28)}[list][]=9`),
    arkType(ArkChain),
    413,
  ],
  'valid table of options, Zod 3': [rows('x'), zod3({ ...columns(z3.string().optional(), 5), n: z3.string() }), 200],
  'valid rows of many options, Zod 3': [rows('x'), zod3({ ...columns(z3.string().optional()), n: z3.string() }), 200],
  'fewer bad values in one deep list, ArkType': [
    repeat(25_000, () => `items[0]${'[k]'.repeat(28)}[list][]=9`),
    arkType(ArkChain),
    422,
  ],
  'wide table of options, Zod 3': [emptyRows, zod3(columns(z3.string().optional(), 200)), 413],
  'wide table of options': [emptyRows, table(z.object(columns(z.string().optional(), 200))), 413],
  'wide table of options with a refinement': [
    emptyRows,
    table(z.object(columns(z.string().optional(), 200)).refine(Boolean)),
    413,
  ],
  'wide table of options, Valibot': [emptyRows, valibot(columns(v.optional(v.string()), 200)), 413],
  'wide table of defaults': [emptyRows, table(z.object(columns(z.array(z.string()).default([]), 200))), 413],
  'wide table of defaults, Valibot': [emptyRows, valibot(columns(v.optional(v.array(v.string()), []), 200)), 413],
  'empty rows of members with fallbacks, Valibot': [emptyRows, valibot(columns(v.fallback(v.string(), ''))), 413],
  'valid table of options, Valibot': [badNumbers, valibot({ ...columns(v.optional(v.string())), n: v.string() }), 200],
  'valid table of options, ArkType': [badNumbers, arkType({ ...columns('string?'), n: 'string' }), 200],
  'valid rows that are caught': [emptyRows, table(z.object({ n: z.string() }).catch(null)), 200],
  'valid rows of the last member of a union': [
    rows('x'),
    table(z.union([z.object({ n: z.email() }), z.object({})])),
    200,
  ],
  'rows that fit the last of many members': [
    repeat(100_000, () => 'items[][kind]=none'),
    table(z.union([...Kinds, z.object({ kind: z.literal('none') })])),
    413,
  ],
  'rows of two kinds, for a union of lists': [
    repeat(100_000, (at) => `items[][${'ab'[at % 2]}]=x`),
    z.object({ items: z.union([z.array(Row.extend({ a: z.string() })), z.array(z.object({ b: z.string() }))]) }),
    422,
  ],
  'unions at every level': [() => `k${deep}[kind]=x`, fork(z), 422],
  'unions at every level, Zod 3': [() => `k${deep}[kind]=x`, fork(z3), 413],
  'unions at every level, Valibot': [() => `k${deep}[kind]=x`, toStandardJsonSchema(fork(v)), 413],
  'a new schema for each row, Zod 3': [emptyRows, z3.object({ items: z3.array(Fresh3) }), 413],
  'a new schema for each row, Valibot': [emptyRows, v.object({ items: v.array(FreshValibot) }), 413],
  'a tree without lists': [leaves, Branching, 413],
  'a grid of bad passwords': [grid('x'), table(z.array(Password)), 422],
  'bad keys of a record': [
    repeat(100_000, (at) => `items[r${at}]=x`),
    z.object({ items: z.record(Password, z.string()) }),
    413,
  ],
  'empty rows that a transform parses': [json(300_000, '{}'), z.object({ items: jsonText.pipe(z.array(Row)) }), 422],
  'empty rows that a transform parses, Valibot': [
    json(300_000, '{}'),
    toStandardJsonSchema(
      v.object({ items: v.pipe(v.string(), v.parseJson(), v.array(v.object(columns(v.string())))) }),
    ),
    422,
  ],
  'empty rows that a morph parses, ArkType': [
    json(300_000, '{}'),
    type({ items: type('string.json.parse').to(type(columns('string')).array()) }),
    422,
  ],
  'a long text with a brand, Zod 3': [
    () => `n=${'x'.repeat(8_000_000)}`,
    z3.object({
      n: z3
        .string()
        .transform((text) => text.trim())
        .brand(),
    }),
    200,
  ],
  'empty rows for a record of fixed keys': [someEmptyRows, table(z.record(z.enum(choices), z.string())), 422],
  'values outside a large union': [
    repeat(19_900, () => 'items[]=x'),
    table(z.union(choices.map((choice) => z.literal(choice)))),
    422,
  ],
  'as many of those as are not metered': [
    repeat(490, () => 'items[]=x'),
    table(z.union(choices.map((choice) => z.literal(choice)))),
    422,
  ],
  'as much text as is not metered': [
    json(490, '{}'),
    z.object({ items: jsonText.pipe(z.array(z.object(columns(z.string(), 100)))) }),
    422,
  ],
  'empty rows with a default that is checked': [someEmptyRows, table(z.object({ row: Row.prefault({}) })), 422],
  'many keys for an intersection': [
    repeat(100_000, (at) => `k${at}=a`),
    z.looseObject({}).and(z.record(z.string(), z.string())),
    413,
  ],
  'empty rows of async checks that are caught': [
    emptyRows,
    tableOf(z.string().optional().refine(isFree).catch('')),
    413,
  ],
  'valid table of blank choices': [fullRows(''), tableOf(z.enum(choices).or(z.literal(''))), 200],
  'valid table of the last choice': [
    fullRows('choice4'),
    tableOf(z.union(choices.slice(0, 5).map((choice) => z.literal(choice)))),
    200,
  ],
  'valid rows of defaults, ArkType': [repeat(30_000, () => 'items[][x]='), arkType(columns("string = ''")), 200],
  'wide table of optional lists, Valibot': [emptyRows, valibot(columns(v.optional(v.array(v.string())), 500)), 413],
  'empty rows in a union of one': [emptyRows, z.union([table(Row)]), 422],
  'empty rows, frozen Valibot': [emptyRows, toStandardJsonSchema(Object.freeze(bareValibot(columns(v.string())))), 422],
  'long keys for a union of strict objects': [
    repeat(100_000, (at) => `${'k'.repeat(300)}${at}=a`),
    z.union(times(10, () => z.strictObject({}))),
    413,
  ],
  'one huge bad password, Valibot': [() => `items[][n]=%E2%82%AC${'x'.repeat(32_000_000)}`, valibot({ n: Word }), 422],
  'blanks in place of URLs, Zod 3': [fullRows(''), zod3(columns(z3.string().url().or(z3.literal('')))), 413],
  'values that a morph refuses, ArkType': [rows('x'), arkType({ n: 'string.json.parse' }), 422],
  'blanks that are refused after a morph, ArkType': [
    rows(''),
    arkType({ n: type('string.trim').to('string > 0') }),
    422,
  ],
  'the last choice of a huge list, Valibot': [fullRows('4999'), valibot(columns(v.picklist(times(5000, String)))), 413],
  'valid tree of a lazy schema, Zod 3': [repeat(3000, (at) => `kids[${at % 50}][kids][][name]=a`), Category3, 200],
  'many keys for a large union': [
    repeat(100_000, (at) => `k${at}=a`),
    z.union(times(70, (at) => z.object({ [`c${at}`]: z.string() }))),
    422,
  ],
  'empty rows behind a hidden lazy part, Valibot': [
    emptyRows,
    v.message(
      v.lazy(() => ValibotRows),
      'Bad',
    ),
    422,
  ],
  'sparse records, Zod 3': [
    repeat(100_000, () => 'items[][1000]=1'),
    z3.object({ items: z3.array(z3.record(z3.string())) }),
    413,
  ],
  'sparse records as JSON': [json(40_000, '{"1000":1}'), table(z.record(z.string(), z.number())), 413],
  'valid JSON': [json(4700, JSON.stringify(columns('a'))), table(Row), 200],
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { decode, validate } = await import('../../dist/index.js')
  const [body, schema] = FORMS[process.argv[2]]
  const form = decode(body())
  const before = { rss: process.memoryUsage.rss(), time: process.cpuUsage(), clock: performance.now() }
  const error = await validate(form, schema).then(
    () => undefined,
    (error) => error,
  )
  const { user, system } = process.cpuUsage(before.time)
  const cost = {
    ms: Math.round(performance.now() - before.clock),
    processorMs: Math.round((user + system) / 1000),
    peakMiB: Math.round((process.resourceUsage().maxRSS * 1024 - before.rss) / 2 ** 20),
  }
  console.log(
    JSON.stringify({
      status: error ? (error.status ?? String(error)) : 200,
      errorBytes: JSON.stringify(error ?? '').length,
      ...cost,
    }),
  )
}
