// What Zod needs in order to be described in full, and to be run only once.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Describe, Result } from './description.js'
import type { Keywords } from './json-schema.js'

interface ZodDefinition {
  type: string
  check?: string
  checks?: ZodSchema[]
  in?: ZodSchema
}

interface ZodSchema extends StandardSchemaV1 {
  _zod: { def: ZodDefinition }
  safeParseAsync?(data: unknown): Promise<{ data?: unknown; error?: { issues: StandardSchemaV1.Issue[] } }>
}

/** The kinds of Zod's schemas and checks that run a function of the user's, which may be async. */
const ZOD_CALLBACKS = new Set<unknown>(['custom', 'transform', 'pipe', 'property'])
const withoutCallbacks = new WeakSet<StandardSchemaV1>()

/** Whether the schema's JSON Schema has been asked for, and has shown that it runs no function of the user's. */
export function isPlainZod(schema: StandardSchemaV1): boolean {
  return withoutCallbacks.has(schema)
}

/**
 * Zod's standard method first tries to do without promises, and starts again if it meets one. An async refinement would
 * run twice, and its first rejection would end the process. So that method is used only if `isSync`.
 */
export function runSchema(schema: StandardSchemaV1, data: unknown, isSync: boolean): Result | Promise<Result> {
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

export function describeZod(describe: Describe, schema: StandardSchemaV1): Keywords {
  withoutCallbacks.add(schema)
  const override = ({ zodSchema, jsonSchema }: { zodSchema: ZodSchema; jsonSchema: Keywords }): void => {
    if (hasCallback(zodSchema)) withoutCallbacks.delete(schema)
    // Zod describes `z.preprocess` by what its function returns, and not by what it takes.
    if (zodSchema._zod.def.in?._zod.def.type === 'transform') jsonSchema.preprocessed = true
  }
  const options = { unrepresentable: 'any', override }
  try {
    return describe(options)
  } catch {
    // Zod refuses two schemas with the same `id`. With an empty registry of metadata, it sees no ids.
    return describe({ ...options, metadata: new Map() })
  }
}
