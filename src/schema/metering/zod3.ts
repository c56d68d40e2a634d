// Makes a metered copy of a schema of Zod 3.
import { isObject } from '../../core/check-options.js'
import { copier, copyChildren, copyMembers, extend } from './copy.js'
import { type Context, type Costs, type Definition, ISSUE_COST, type Library, type Method, metered } from './part.js'

interface Input {
  data: unknown
  parent: { common: Context & { issues: object[]; async: boolean } }
}

interface Outcome {
  status: string
}

interface Part {
  _def: Definition
  constructor: new (definition: Definition) => Part
  _parse: Method<Input, Outcome>
}

const ZOD_3: Library<Input, Outcome> = {
  isPart: (value): value is Part => isObject(value) && '_parse' in value && '_def' in value,
  contextOf: ({ parent }) => parent.common,
  valueIn: ({ data }) => data,
  countIssues: ({ parent }) => parent.common.issues.length,
  hasFailed: ({ status }) => status !== 'valid',
  fail({ parent }, issues) {
    parent.common.issues.push(...issues)
    return { status: 'aborted' }
  },
}

/** The kinds of part that never wait for a promise themselves. */
const PLAIN_KINDS = new Set<unknown>(
  [
    ...[
      'String',
      'Number',
      'BigInt',
      'Boolean',
      'Date',
      'Null',
      'Undefined',
      'Any',
      'Unknown',
      'Never',
      'Literal',
      'Enum',
    ],
    ...['NativeEnum', 'Array', 'Tuple', 'Object', 'Record', 'Union', 'DiscriminatedUnion', 'Intersection', 'Optional'],
    ...['Nullable', 'Default', 'Catch', 'Branded', 'Readonly', 'Pipeline'],
  ].map((kind) => `Zod${kind}`),
)
/** The copies that have only such parts in them. */
const synchronous = new WeakSet<object>()

/** Any other value is given back as it is. */
export const meteredZod3: (value: unknown) => unknown = copier(ZOD_3.isPart, (part: Part): Part => {
  const { shape, getter, optionsMap, typeName } = part._def
  const changes = copyChildren(part._def, meteredZod3)
  const children = Object.values(changes).flat()
  if (typeof shape === 'function') {
    const members = shape()
    changes.shape = () => copyMembers(members, meteredZod3)
    // A getter may lead back to this object, and so has to count as lazy.
    children.push(...Object.values(Object.getOwnPropertyDescriptors(members)).map(({ value }) => meteredZod3(value)))
  }
  if (typeof getter === 'function') changes.getter = keptBriefly(() => meteredZod3(getter()))
  if (optionsMap instanceof Map) changes.optionsMap = new Map(meteredZod3([...optionsMap]) as [unknown, Part][])
  const copy = new part.constructor(extend(part._def, changes))
  const isSync = PLAIN_KINDS.has(typeName) && children.every((child) => synchronous.has(child as object))
  if (isSync) synchronous.add(copy)
  const parse = isSync ? withoutPromises(copy) : copy._parse
  copy._parse = metered(ZOD_3, copy, changes, parse, () => costsOf(part, isSync, children.length))
  return copy
})

/** In an async run Zod 3 makes promises for every member of every object, and takes five times the time and memory. */
function withoutPromises(part: Part): Method<Input, Outcome> {
  const parse = part._parse
  return (input) => {
    const { common } = input.parent
    const { async } = common
    common.async = false
    const outcome = parse.call(part, input)
    common.async = async
    return outcome
  }
}

/** A lazy part is asked for its schema at every value, and each new answer has to be copied. */
function keptBriefly(make: () => unknown): () => unknown {
  let kept: unknown
  return () => {
    // The answer may change from one form to the next.
    if (kept === undefined) queueMicrotask(() => (kept = undefined))
    kept ??= make()
    return kept
  }
}

/** A union that fails makes an `Error` for each member, and the message for an enum lists all its values. */
function costsOf({ _def: { typeName, values } }: Part, isSync: boolean, children: number): Costs {
  const members = typeName === 'ZodUnion' ? 200 * children : 0
  const issue = 2 * ISSUE_COST + members + (isObject(values) ? 3 * Object.keys(values).length : 0)
  if (isSync) return { call: typeName === 'ZodOptional' ? 5 : 8, issue }
  // A refinement or a transform leaves a kilobyte that only a full collection frees.
  if (typeName === 'ZodEffects') return { call: 96, issue }
  // An async object makes promises for each member, and an async union tries all its members at once.
  return { call: typeName === 'ZodObject' ? 40 + 6 * children : 16 + members, issue }
}
