// How Zod 4 and zod/mini call their parts, and what those cost.
import { isObject } from '../../core/check-options.js'
import {
  childrenOf,
  type Definition,
  ISSUE_COST,
  type Layout,
  type Library,
  type Method,
  mergingCost,
  quotingCost,
} from './library.js'

interface Payload {
  value: unknown
  issues: object[]
}

export interface Zod4Part {
  _zod: {
    def: Definition & { type: string; shape?: Definition; checks?: { _zod: { def: { check: string } } }[] }
    parse: Method<Payload, Payload>
    innerType?: Zod4Part
    values?: Set<unknown>
  }
}

const PLAIN_KINDS = /^(string|number|boolean|bigint|date|file|null|enum|literal|optional|nullable|default)$/
const CHEAP_KINDS = /^(enum|literal|optional|nullable)$/

export const ZOD_4: Library<Zod4Part, Payload, Payload> = {
  method: 'run',
  holderOf: (part) => part._zod,
  methodFor({ _zod }, own, isMetered) {
    // At its first call, the method of `zod/compile` would put a compiled one in its place, and so in that of our wrapper.
    const run = (isMetered && (own as { __originalRun?: Method<Payload, Payload> }).__originalRun) || own
    // Zod swaps `parse` for a faster one once it has run, and would swap `run` too if that were still its own.
    return run === _zod.parse ? (payload, context) => _zod.parse(payload, context) : run
  },
  layoutOf,
  contextOf: (_, options) => options,
  valueIn: ({ value }) => value,
  countIssues: ({ issues }) => issues.length,
  hasFailed: ({ issues }) => issues.length > 0,
  fail(payload, issues) {
    payload.issues.push(...issues)
    return payload
  },
}

export function isZod4(value: unknown): value is Zod4Part {
  return isObject(value) && '_zod' in value
}

function layoutOf({ _zod }: Zod4Part): Layout<Zod4Part> {
  const { def } = _zod
  const { type, shape = {}, checks = [] } = def
  const children = type === 'lazy' ? [_zod.innerType as Zod4Part] : childrenOf(def, isZod4)
  const item = def.element ?? def.valueType ?? def.rest ?? def.catchall
  const isStrict = isZod4(def.catchall) && def.catchall._zod.def.type === 'never'
  // A union writes messages for its members' issues only if all of them fail. Each message lists the values allowed.
  const isUnion = type === 'union' && def.discriminator === undefined
  return {
    members: isUnion ? children : Object.values(shape).filter(isZod4),
    children: isUnion ? [] : children,
    item: isZod4(item) ? item : undefined,
    key: def.keyType,
    isPlain: PLAIN_KINDS.test(type) && checks.every((check) => check._zod.def.check !== 'custom'),
    call: CHEAP_KINDS.test(type) ? 4 : type === 'catch' ? 44 : 8,
    issue: ISSUE_COST * (isUnion ? children.length : 1) + (_zod.values?.size ?? 0),
    costOf: type === 'intersection' ? mergingCost : isStrict ? quotingCost : undefined,
  }
}
