// What ArkType needs in order to be described in full, and to stop early on a form with many faults.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Describe } from './description.js'
import type { Keywords } from './json-schema.js'

/** What ArkType hands to a morph. The schemas that follow in the same pipe go on with it. */
interface Traversal {
  currentBranch: unknown
  errors: { count: number }
}

interface ArkType extends StandardSchemaV1 {
  $: { type(definition: string): ArkType }
  /** What it takes in. That is the schema itself unless it has a morph or a default. */
  in: ArkType
  allows(data: unknown): boolean
  pipe(morph: (data: unknown, traversal: Traversal) => unknown, next: StandardSchemaV1): ArkType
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

/** For a schema of ArkType's that may refuse the data, one that looks for only so many issues. Otherwise the same schema. */
export function stoppingEarly(schema: StandardSchemaV1, data: unknown): StandardSchemaV1 {
  if (schema['~standard'].vendor !== 'arktype' || !('$' in schema)) return schema
  const type = schema as ArkType
  // ArkType 2 clones what goes through a morph, so ours is not added where the data can come back as it is.
  if (type.in === type && type.allows(data)) return schema
  const piped = pipes.get(type) ?? type.$.type('unknown').pipe(failFastLater, type)
  pipes.set(type, piped)
  return piped
}

/** By itself, ArkType stops at the first issue only within a member of a union. */
function failFastLater(data: unknown, traversal: Traversal): unknown {
  const get = (): boolean => traversal.currentBranch !== undefined || traversal.errors.count > MOST_ISSUES
  Object.defineProperty(traversal, 'failFast', { get })
  return data
}
