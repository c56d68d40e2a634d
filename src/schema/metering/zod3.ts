// How Zod 3 calls its parts, and what those cost.
import { isObject } from '../../core/check-options.js'
import {
  type Context,
  childrenOf,
  type Definition,
  ISSUE_COST,
  type Layout,
  type Library,
  type Method,
  mergingCost,
  quotingCost,
} from './library.js'
import { MOST_PARTS, wrap } from './part.js'

interface Input {
  data: unknown
  parent: { common: Context & { issues: object[]; async: boolean } }
}

interface Outcome {
  status: string
}

export interface Zod3Part {
  _def: Definition & { typeName: string; checks?: { kind: string }[]; getter?(): Zod3Part }
  _getCached?(): { shape: Definition }
}

const PLAIN_KINDS = /^Zod(String|Number|BigInt|Boolean|Date|Null|Literal|Enum|NativeEnum|Optional|Nullable|Default)$/
/** The other kinds that never wait for a promise themselves. */
const SYNC_KINDS =
  /^Zod(Any|Unknown|Never|Array|Tuple|Object|Record|Union|DiscriminatedUnion|Intersection|Catch|Branded|Readonly|Pipeline)$/
const ERROR_COST = 200

export const ZOD_3: Library<Zod3Part, Input, Outcome> = {
  method: '_parse',
  holderOf: (part) => part,
  methodFor: (part, own, isMetered) => (isMetered && isSync(part) ? withoutPromises(part, own) : own),
  wrapLazy({ _def: def }) {
    const { getter } = def
    if (getter === undefined) return
    def.getter = () => {
      const schema = getter()
      wrap(ZOD_3, schema)
      return schema
    }
  },
  layoutOf,
  contextOf: ({ parent }) => parent.common,
  valueIn: ({ data }) => data,
  countIssues: ({ parent }) => parent.common.issues.length,
  hasFailed: ({ status }) => status !== 'valid',
  fail({ parent }, issues) {
    parent.common.issues.push(...issues)
    return { status: 'aborted' }
  },
}

export function isZod3(value: unknown): value is Zod3Part {
  return isObject(value) && '_parse' in value && '_def' in value
}

/** In an async run, Zod 3 makes promises for every member of every object, and takes five times the time and memory. */
function withoutPromises(part: Zod3Part, own: Method<Input, Outcome>): Method<Input, Outcome> {
  return (input) => {
    const { common } = input.parent
    const { async } = common
    common.async = false
    const outcome = own.call(part, input)
    common.async = async
    return outcome
  }
}

function layoutOf(part: Zod3Part): Layout<Zod3Part> {
  const { _def: def } = part
  const { typeName } = def
  const members = membersOf(part)
  const children = childrenOf(def, isZod3)
  const item = typeName === 'ZodArray' ? def.type : (def.valueType ?? def.rest ?? def.catchall)
  // A refinement or a transform leaves a kilobyte that only a full collection frees.
  const call = typeName === 'ZodEffects' ? 66 : typeName === 'ZodOptional' ? 5 : 8
  return {
    members,
    children,
    item: isZod3(item) ? item : undefined,
    key: def.keyType,
    isPlain: PLAIN_KINDS.test(typeName),
    call: call + (members.length > 0 && !isSync(part) ? 6 * members.length : 0),
    issue: 2 * ISSUE_COST + messageCost(def, children),
    costOf: costOfValues(part),
  }
}

function costOfValues(part: Zod3Part): Layout<Zod3Part>['costOf'] {
  const { typeName, unknownKeys } = part._def
  if (typeName === 'ZodIntersection') return mergingCost
  if (unknownKeys === 'strict') return quotingCost
  // An async list makes the input for every item at its start.
  return typeName === 'ZodArray' && !isSync(part)
    ? (value) => (Array.isArray(value) ? 20 * value.length : 0)
    : undefined
}

/** A union that fails makes an `Error` for each member, as does a bad URL. An enum's message lists all its values. */
function messageCost({ typeName, values, checks = [] }: Zod3Part['_def'], children: Zod3Part[]): number {
  if (typeName === 'ZodUnion') return ERROR_COST * children.length
  if (checks.some(({ kind }) => kind === 'url')) return ERROR_COST
  return isObject(values) ? 3 * Object.keys(values).length : 0
}

function membersOf(part: Zod3Part): Zod3Part[] {
  return Object.values(part._getCached?.().shape ?? {}).filter(isZod3)
}

/** Whether nothing in a part can make a promise. */
function isSync(root: Zod3Part): boolean {
  const parts = new Set([root])
  for (const part of parts) {
    const { typeName } = part._def
    if (parts.size > MOST_PARTS || !(PLAIN_KINDS.test(typeName) || SYNC_KINDS.test(typeName))) return false
    for (const inner of [...membersOf(part), ...childrenOf(part._def, isZod3)]) parts.add(inner)
  }
  return true
}
