// What Zod needs in order to be described in full, and to be run only once.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { type Check, checkBy, type Describe, type Result } from './description.js'
import type { Keywords } from './json-schema.js'

interface ZodDefinition {
  type: string
  check?: string
  checks?: ZodSchema[]
  coerce?: boolean
  discriminator?: string
  in?: ZodSchema
  innerType?: ZodSchema
}

interface ZodSchema extends StandardSchemaV1 {
  _zod: { def: ZodDefinition; parent?: ZodSchema }
  safeParseAsync?(data: unknown): Promise<{ data?: unknown; error?: { issues: StandardSchemaV1.Issue[] } }>
}

/** The kinds of Zod's schemas and checks that run a function of the user's, which may be async. */
const ZOD_CALLBACKS = new Set<unknown>(['custom', 'transform', 'pipe', 'property'])
const withoutCallbacks = new WeakSet<StandardSchemaV1>()

/**
 * Runs a schema whose JSON Schema has been asked for. Zod's standard method first tries to do without promises, and
 * starts again if it meets one. An async refinement would run twice, and its first rejection would end the process.
 */
export function runSchema(
  schema: StandardSchemaV1,
  data: unknown,
  isSync: boolean = withoutCallbacks.has(schema),
): Result | Promise<Result> {
  const standard = schema['~standard']
  const parsing =
    standard.vendor === 'zod' && !isSync ? (schema as Partial<ZodSchema>).safeParseAsync?.(data) : undefined
  return (
    parsing?.then(({ data, error }) => (error ? { issues: error.issues } : { value: data })) ?? standard.validate(data)
  )
}

function hasCallback({ _zod: { def } }: ZodSchema): boolean {
  return ZOD_CALLBACKS.has(def.type) || (def.checks ?? []).some((check) => ZOD_CALLBACKS.has(check._zod.def.check))
}

function checksMissing({ _zod: { def } }: ZodSchema): boolean {
  if (def.checks?.length) return true
  if (def.innerType && /^(nullable|readonly)$/.test(def.type)) return checksMissing(def.innerType)
  return def.type !== 'optional' && def.type !== 'default'
}

export function describeZod(describe: Describe, found: Check[], schema: StandardSchemaV1): Keywords {
  withoutCallbacks.add(schema)
  const override = ({ zodSchema, jsonSchema }: { zodSchema: ZodSchema; jsonSchema: Keywords }): void => {
    const { type, coerce, discriminator, in: input } = zodSchema._zod.def
    if (hasCallback(zodSchema)) withoutCallbacks.delete(schema)
    // A refinement makes a new schema, whose parent has the checks that came before it.
    let plain = type === 'string' || type === 'number' || coerce ? zodSchema : undefined
    while (plain && hasCallback(plain)) plain = plain._zod.parent
    if (plain && (coerce || plain._zod.def.check || plain._zod.def.checks?.length))
      jsonSchema.check = found.push(checkBy(plain)) - 1
    jsonSchema.undecided = checksMissing(zodSchema)
    if (type === 'catch') jsonSchema.fallback = true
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
