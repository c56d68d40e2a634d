// What ArkType needs in order to be described in full, and to stop early on a form with many faults.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Describe, Result } from './description.js'
import { LEFT_OUT } from './invalid.js'
import type { Keywords } from './json-schema.js'

/** One run of a schema. */
interface Traversal {
  errors: { count: number }
}

interface Scope {
  type(definition: string): {
    narrow(check: (data: unknown, traversal: Traversal) => boolean): (data: unknown) => unknown
  }
}

/** More than an error has room for. */
const MOST_ISSUES = 2000

/** The scopes and prototypes that have been dealt with. */
const prepared = new WeakSet<object>()
/** The run of ours that is under way. There is only one, since ArkType is synchronous. */
let current: { hasStopped: boolean } | undefined

export function describeArkType(describe: Describe): Keywords {
  // ArkType can add a rule for a member, such as a file's `size`, only to what is described as an object.
  const fallback = ({ code, base }: { code: string; base: Keywords }): Keywords =>
    code === 'proto' ? { ...base, type: 'object', opaque: true } : base
  return describe({ fallback })
}

export function isArkType(schema: StandardSchemaV1): schema is StandardSchemaV1 & { $: Scope } {
  return schema['~standard'].vendor === 'arktype' && '$' in schema
}

/** Runs a schema so that it looks for only so many issues. */
export function runStoppingEarly(schema: StandardSchemaV1 & { $: Scope }, data: unknown): Result {
  if (!prepared.has(schema.$)) schema.$.type('unknown').narrow((_, traversal) => extendFailFast(traversal))(0)
  prepared.add(schema.$)
  const outer = current
  const run = { hasStopped: false }
  current = run
  try {
    const result = schema['~standard'].validate(data) as Result
    // ArkType may look for the issues only when they are read.
    const issues = result.issues && [...result.issues]
    return issues ? { issues: run.hasStopped ? [...issues, LEFT_OUT] : issues } : result
  } finally {
    current = outer
  }
}

/** ArkType asks `failFast` after each issue, and by itself stops only within a member of a union. */
function extendFailFast(holder: object | null): true {
  if (holder === null || prepared.has(holder)) return true
  const own = Object.getOwnPropertyDescriptor(holder, 'failFast')?.get
  if (own === undefined) return extendFailFast(Object.getPrototypeOf(holder))
  prepared.add(holder)
  Object.defineProperty(holder, 'failFast', {
    get(this: Traversal): boolean {
      if (current === undefined || this.errors.count <= MOST_ISSUES) return own.call(this)
      current.hasStopped = true
      return true
    },
  })
  return true
}
