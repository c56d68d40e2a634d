// Makes a metered copy of a schema of Zod 4 or zod/mini. The application's own is left as it is, and keeps its speed.
import { isObject } from '../../core/check-options.js'
import { copier, copyChildren, copyMembers, extend } from './copy.js'
import { type Costs, type Definition, ISSUE_COST, type Library, type Method, metered } from './part.js'

interface Payload {
  value: unknown
  issues: object[]
}

interface Part {
  _zod: {
    def: Definition
    constr: new (definition: Definition) => Part
    parent?: Part
    innerType?: Part
    values?: Set<unknown>
    /** With `zod/compile`, this would put a compiled version in its own place, and so in that of our wrapper. */
    run: Method<Payload, Payload> & { __originalRun?: Method<Payload, Payload> }
  }
}

const ZOD_4: Library<Payload, Payload> = {
  isPart: (value): value is Part => isObject(value) && '_zod' in value,
  contextOf: (_, options) => options,
  valueIn: ({ value }) => value,
  countIssues: ({ issues }) => issues.length,
  hasFailed: ({ issues }) => issues.length > 0,
  fail(payload, issues) {
    payload.issues.push(...issues)
    return payload
  },
}

/** Any other value is given back as it is. */
export const meteredZod4: (value: unknown) => unknown = copier(ZOD_4.isPart, (part: Part): Part => {
  const { def, constr } = part._zod
  const changes = copyChildren(def, meteredZod4)
  if ('shape' in def) changes.shape = copyMembers(def.shape as Definition, meteredZod4)
  if ('getter' in def)
    Object.assign(changes, { getter: () => meteredZod4(part._zod.innerType), _cachedInner: undefined })
  // Some kinds, such as `z.instanceof`, are adjusted after they are built. So a part without children is not built anew.
  const copy: Part =
    Object.keys(changes).length > 0
      ? new constr(extend(def, changes))
      : Object.create(part, { _zod: { value: Object.create(part._zod) } })
  const { run } = copy._zod
  copy._zod.parent = part
  copy._zod.run = metered(ZOD_4, copy, changes, run.__originalRun ?? run, () => costsOf(part))
  return copy
})

/** A missing member goes no further than its `optional`. The message for an enum lists all its values. */
function costsOf({ _zod }: Part): Costs {
  const { type } = _zod.def
  const call = type === 'optional' || type === 'nullable' ? 4 : 8
  return { call, issue: ISSUE_COST + (type === 'enum' ? (_zod.values?.size ?? 0) : 0) }
}
