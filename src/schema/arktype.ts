// What ArkType needs in order to be described in full, and to stop early on a form with many faults.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Describe, Result } from './description.js'
import { LEFT_OUT, MOST_ISSUES } from './invalid.js'
import type { Keywords } from './json-schema.js'

/** One run of a schema. */
interface Traversal {
  root: unknown
  errors: { count: number; issues: StandardSchemaV1.Issue[] }
}

type Prototype = { error?(this: Traversal, input: unknown): unknown } | null

interface Run {
  data: unknown
  /** The traversal that had too many issues, if one had. */
  stopped?: Traversal
}

interface Scope {
  type(definition: string): {
    narrow(check: (data: unknown, traversal: Traversal) => boolean): (data: unknown) => unknown
  }
}

/** This is thrown through ArkType, and never leaves this file. */
const STOP = Symbol('stop')

/** The scopes and prototypes that have been dealt with. */
const prepared = new WeakSet<object>()
/** The run of ours that is under way. There is only one, since ArkType is synchronous. */
let current: Run | undefined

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
  if (!prepared.has(schema.$)) schema.$.type('unknown').narrow((_, traversal) => extendTraversals(traversal))(0)
  prepared.add(schema.$)
  const outer = current
  const run: Run = { data }
  current = run
  try {
    const result = schema['~standard'].validate(data) as Result
    // ArkType may look for the issues only when they are read.
    const issues = result.issues && [...result.issues]
    return issues ? { issues: run.stopped ? [...issues, LEFT_OUT] : issues } : result
  } catch (error) {
    if (error !== STOP || run.stopped === undefined) throw error
    return { issues: [...run.stopped.errors.issues, LEFT_OUT] }
  } finally {
    current = outer
  }
}

/** ArkType asks `failFast` after each issue of its checks, but goes on with its morphs, which call `error`, whatever it says. */
function extendTraversals(traversal: object): true {
  for (
    let holder: Prototype = traversal;
    holder !== null && !prepared.has(holder);
    holder = Object.getPrototypeOf(holder)
  ) {
    const failFast = Object.getOwnPropertyDescriptor(holder, 'failFast')?.get
    const error = Object.hasOwn(holder, 'error') ? holder.error : undefined
    if (failFast || error) prepared.add(holder)
    if (failFast) {
      Object.defineProperty(holder, 'failFast', {
        get(this: Traversal): boolean {
          return hasEnough(this) || failFast.call(this)
        },
      })
    }
    if (error) {
      holder.error = function (this: Traversal, input: unknown): unknown {
        hasEnough(this)
        return error.call(this, input)
      }
    }
  }
  return true
}

/** The form's own traversal is left at once. Any other, such as that of ArkType 2's clone, can only be told to fail fast. */
function hasEnough(traversal: Traversal): boolean {
  if (current === undefined || traversal.errors.count <= MOST_ISSUES) return false
  current.stopped = traversal
  if (traversal.root === current.data) throw STOP
  return true
}
