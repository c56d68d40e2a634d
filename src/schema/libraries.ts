// What differs between schema libraries. Each needs its own options to describe all that a conversion has to know.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import type { Keywords } from './json-schema.js'

type Result = StandardSchemaV1.Result<unknown>
type Describe = (libraryOptions?: Record<string, unknown>) => Keywords

/** Each is told to write `{}` for a part such as a date, where it would otherwise give up on the whole schema. */
const LIBRARIES = new Map<string, (describe: Describe, schema: StandardSchemaV1) => Keywords>([
  ['zod', describeZod],
  ['valibot', describeValibot],
  ['arktype', (describe) => describe({ fallback: ({ base }: { base: unknown }) => base })],
])

/** The JSON Schema of what a schema takes in, or `undefined` if it offers none. */
export function jsonSchemaOf(schema: StandardSchemaV1): Keywords | undefined {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>
  if (jsonSchema === undefined) return undefined
  const library = LIBRARIES.get(vendor)
  for (const target of ['draft-2020-12', 'draft-07']) {
    const describe: Describe = (libraryOptions) => jsonSchema.input({ target, libraryOptions })
    try {
      return library ? library(describe, schema) : describe()
    } catch (cause) {
      // Throwing is the standard's way to say that a target is not supported, but these libraries support the first.
      if (library) throw new TypeError(`The schema failed to give its JSON Schema: ${cause}`, { cause })
    }
  }
  return undefined
}

interface ZodSchema {
  _zod: { def: { type?: string; check?: string; in?: ZodSchema; checks?: ZodSchema[] } }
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

function describeZod(describe: Describe, schema: StandardSchemaV1): Keywords {
  withoutCallbacks.add(schema)
  const override = ({ zodSchema, jsonSchema }: { zodSchema: ZodSchema; jsonSchema: Keywords }): void => {
    const { type, checks = [], in: input } = zodSchema._zod.def
    const kinds = [type, ...checks.map((check) => check._zod.def.check)]
    if (kinds.some((kind) => ZOD_CALLBACKS.has(kind))) withoutCallbacks.delete(schema)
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

interface ValibotSchema {
  type: string
  wrapped?: ValibotSchema
}

const VALIBOT_WRAPPERS = ['non_optional', 'non_nullable', 'non_nullish']
/** A lazy schema can make new wrappers whenever it is asked, so the search for them needs an end. */
const MOST_PASSES = 16

/**
 * Valibot writes `{}` for the wrappers that `required` and `nonNullable` make. So what they wrap is handed back to it
 * as definitions to refer to. Those may hold more wrappers, which take another pass.
 */
function describeValibot(describe: Describe): Keywords {
  const names = new Map<ValibotSchema, string>()
  for (let pass = 1; ; pass++) {
    const known = names.size
    const definitions = Object.fromEntries(Array.from(names, ([schema, name]) => [name, schema]))
    const overrideSchema = ({ valibotSchema, jsonSchema }: ValibotContext): Keywords | undefined => {
      const { type, wrapped } = valibotSchema
      if (wrapped === undefined || !VALIBOT_WRAPPERS.includes(type)) {
        // Zod marks its `catch` with a default, and Valibot does not mark its `fallback` at all.
        return 'fallback' in valibotSchema ? { ...jsonSchema, default: null } : undefined
      }
      if (!names.has(wrapped)) names.set(wrapped, `wrapped${names.size}`)
      const $ref = `#/$defs/${names.get(wrapped)}`
      return type === 'non_optional' ? { $ref } : { $ref, not: { type: 'null' } }
    }
    const root = describe({ errorMode: 'ignore', definitions, overrideSchema })
    if (names.size === known || pass === MOST_PASSES) return root
  }
}
