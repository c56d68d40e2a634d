// What ArkType needs in order to be described in full, and to stop early on a form with many faults.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Describe, Result } from './description.js'
import type { Keywords } from './json-schema.js'

/** What ArkType hands to a morph. The schemas that follow in the same pipe go on with it. */
interface Traversal {
  currentBranch: unknown
  errors: { count: number }
}

interface ArkType extends StandardSchemaV1 {
  $: { type(definition: string): ArkType }
  pipe(morph: (getData: () => unknown, traversal: Traversal) => unknown, next: StandardSchemaV1): ArkType
}

/** More than an error has room for. */
const MOST_ISSUES = 2000

const pipes = new WeakMap<ArkType, ArkType>()

export function describeArkType(describe: Describe): Keywords {
  // ArkType can add a rule for a member, such as a file's `size`, only to what is described as an object.
  const fallback = ({ code, base }: { code: string; base: Keywords }): Keywords =>
    code === 'proto' ? { ...base, type: 'object', opaque: true } : base
  return describe({ fallback })
}

export function isArkType(schema: StandardSchemaV1): schema is ArkType {
  return schema['~standard'].vendor === 'arktype' && '$' in schema
}

/** Runs a schema so that it looks for only so many issues. */
export function runStoppingEarly(schema: ArkType, data: unknown): Result | Promise<Result> {
  const piped = pipes.get(schema) ?? schema.$.type('unknown').pipe(failFastLater, schema)
  pipes.set(schema, piped)
  // ArkType 2 would clone an object that goes to a morph, and its files with it.
  return piped['~standard'].validate(() => data)
}

/** By itself, ArkType stops at the first issue only within a member of a union. */
function failFastLater(getData: () => unknown, traversal: Traversal): unknown {
  const get = (): boolean => traversal.currentBranch !== undefined || traversal.errors.count > MOST_ISSUES
  Object.defineProperty(traversal, 'failFast', { get })
  return getData()
}
