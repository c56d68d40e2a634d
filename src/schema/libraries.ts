// What differs between schema libraries. Each needs its own options to describe all that a conversion has to know.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isRecord } from '../core/kinds.js'
import type { Keywords } from './json-schema.js'

export type Result = StandardSchemaV1.Result<unknown>
type Describe = (libraryOptions?: Record<string, unknown>) => Keywords

/** Gives the message of a value's first issue, if it has one. It runs no function of the user's. */
export type Check = (value: unknown) => string | undefined

export interface Description {
  /** The JSON Schema of what a schema takes in. */
  root: Keywords
  checks: Check[]
}

/** Each is told to write `{}` for a part such as a date, where it would otherwise give up on the whole schema. */
const LIBRARIES = new Map<string, (describe: Describe, checks: Check[], schema: StandardSchemaV1) => Keywords>([
  ['zod', describeZod],
  ['valibot', describeValibot],
  ['arktype', (describe) => describe({ fallback: ({ base }: { base: unknown }) => base })],
])

/** Gives `undefined` if the schema offers no JSON Schema. */
export function describeSchema(schema: StandardSchemaV1): Description | undefined {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>
  if (jsonSchema === undefined) return undefined
  const library = LIBRARIES.get(vendor)
  for (const target of ['draft-2020-12', 'draft-07']) {
    const describe: Describe = (libraryOptions) => jsonSchema.input({ target, libraryOptions })
    const checks: Check[] = []
    try {
      return { root: library ? library(describe, checks, schema) : describe(), checks }
    } catch (cause) {
      // Throwing is the standard's way to say that a target is not supported, but these libraries support the first.
      if (library) throw new TypeError(`The schema failed to give its JSON Schema: ${cause}`, { cause })
    }
  }
  return undefined
}

function checkBy(part: StandardSchemaV1): Check {
  const standard = part['~standard']
  return (value) => (standard.validate(value) as Result).issues?.[0].message
}

interface ZodSchema extends StandardSchemaV1 {
  _zod: {
    def: { type: string; check?: string; discriminator?: string; in?: ZodSchema; checks?: ZodSchema[] }
    parent?: ZodSchema
  }
  safeParseAsync?(data: unknown): Promise<{ data?: unknown; error?: { issues: StandardSchemaV1.Issue[] } }>
}

/** The kinds of Zod's schemas and checks that run a function of the user's, which may be async. */
const ZOD_CALLBACKS = new Set<unknown>(['custom', 'transform', 'pipe', 'property'])
const withoutCallbacks = new WeakSet<StandardSchemaV1>()

/**
 * Runs a schema whose JSON Schema has been asked for. Zod's standard method first tries to do without promises, and
 * starts again if it meets one. An async refinement would run twice, and its first rejection would end the process.
 */
export function runSchema(schema: StandardSchemaV1, data: unknown): Result | Promise<Result> {
  const standard = schema['~standard']
  const mayBeAsync = standard.vendor === 'zod' && !withoutCallbacks.has(schema)
  const parsing = mayBeAsync ? (schema as Partial<ZodSchema>).safeParseAsync?.(data) : undefined
  return (
    parsing?.then(({ data, error }) => (error ? { issues: error.issues } : { value: data })) ?? standard.validate(data)
  )
}

function hasCallback({ _zod: { def } }: ZodSchema): boolean {
  return ZOD_CALLBACKS.has(def.type) || (def.checks ?? []).some((check) => ZOD_CALLBACKS.has(check._zod.def.check))
}

function describeZod(describe: Describe, found: Check[], schema: StandardSchemaV1): Keywords {
  withoutCallbacks.add(schema)
  const override = ({ zodSchema, jsonSchema }: { zodSchema: ZodSchema; jsonSchema: Keywords }): void => {
    const { type, checks = [], discriminator, in: input } = zodSchema._zod.def
    if (hasCallback(zodSchema)) withoutCallbacks.delete(schema)
    // A refinement makes a new schema, whose parent has the checks that came before it.
    let plain = type === 'string' || type === 'number' ? zodSchema : undefined
    while (plain && hasCallback(plain)) plain = plain._zod.parent
    if (plain?._zod.def.check || plain?._zod.def.checks?.length) jsonSchema.check = found.push(checkBy(plain)) - 1
    jsonSchema.undecided = checks.length > 0 || !/^(optional|default|catch)$/.test(type)
    if (type === 'union') jsonSchema.triedInTurn = discriminator === undefined
    // Zod describes `z.preprocess` by what its function returns, and not by what it takes.
    if (input?._zod.def.type === 'transform') jsonSchema.preprocessed = true
  }
  const options = { unrepresentable: 'any', override }
  try {
    return describe(options)
  } catch {
    // Zod refuses two schemas with the same `id`. With an empty registry of metadata, it sees no ids.
    return describe({ ...options, metadata: new Map() })
  }
}

interface ValibotContext {
  valibotSchema: ValibotSchema
  jsonSchema: Keywords
}

interface ValibotSchema extends StandardSchemaV1 {
  kind: string
  type: string
  default?: unknown
  pipe?: ValibotSchema[]
  entries?: Record<string, ValibotSchema>
  item?: ValibotSchema
  wrapped?: ValibotSchema
}

const VALIBOT_WRAPPERS = ['non_optional', 'non_nullable', 'non_nullish']
/** A lazy schema can make new wrappers whenever it is asked, so the search for them needs an end. */
const MOST_PASSES = 16

/**
 * Valibot writes `{}` for the wrappers that `required` and `nonNullable` make. So what they wrap is handed back to it
 * as definitions to refer to. Those may hold more wrappers, which take another pass.
 */
function describeValibot(describe: Describe, found: Check[]): Keywords {
  const names = new Map<ValibotSchema, string>()
  for (let pass = 1; ; pass++) {
    const known = names.size
    const definitions = Object.fromEntries(Array.from(names, ([schema, name]) => [name, schema]))
    const overrideSchema = ({ valibotSchema, jsonSchema }: ValibotContext): Keywords | undefined => {
      const { type, wrapped } = valibotSchema
      if (wrapped === undefined || !VALIBOT_WRAPPERS.includes(type))
        return markValibot(valibotSchema, jsonSchema, found)
      if (!names.has(wrapped)) names.set(wrapped, `wrapped${names.size}`)
      const $ref = `#/$defs/${names.get(wrapped)}`
      return type === 'non_optional' ? { $ref } : { $ref, not: { type: 'null' } }
    }
    const root = describe({ errorMode: 'ignore', definitions, overrideSchema })
    if (names.size === known || pass === MOST_PASSES) return root
  }
}

/** Valibot does not show us a pipe itself, so each one is marked from the object or list that holds it. */
function markValibot(schema: ValibotSchema, keywords: Keywords, found: Check[]): Keywords {
  const { type, entries = {}, item } = schema
  for (const [name, entry] of Object.entries(entries)) markPipe(entry, keywords.properties?.[name], found)
  if (item) markPipe(item, keywords.items, found)
  if (type === 'union' || type === 'variant') keywords.triedInTurn = type === 'union'
  // Zod marks its `catch` with a default, and Valibot does not mark its `fallback` at all.
  return 'fallback' in schema ? { ...keywords, default: null } : keywords
}

function markPipe(schema: ValibotSchema, keywords: Keywords['items'], found: Check[]): void {
  const piped = schema.pipe ? schema : schema.wrapped
  if (!piped?.pipe || !isRecord(keywords)) return
  // Valibot checks a default as it would a value that was sent.
  keywords.undecided = schema.default !== undefined && !('fallback' in schema)
  if (isPlain(piped)) keywords.check = found.push(checkBy(piped)) - 1
}

/** Whether it is a string, a number, or an action on one that runs no function of the user's. */
function isPlain({ kind, type, pipe = [] }: ValibotSchema): boolean {
  const isOwn = kind === 'schema' ? type === 'string' || type === 'number' : !/check|guard|transform/.test(type)
  return isOwn && pipe.every(isPlain)
}
