// Wraps the method of each part of a schema. The wrapper stays, and passes a call straight on unless its run has a meter.
// A copy of the schema would not do: Valibot keeps parts in closures, and Zod treats a part by its identity.
import { type ItemChecker, ItemList } from './item-list.js'
import type { Context, Layout, Library, Method } from './library.js'
import type { Meter } from './meter.js'

/** A part's first call costs this many times more. That matters where a lazy part builds a new schema for each value. */
const FIRST_CALL = 70

/** A schema that builds its parts as they are read may have no end. */
export const MOST_PARTS = 2000

const METER = Symbol('meter')
/** A wrapper names its holder under this. One that another copy of formtap puts around it takes the name over. */
const HOLDER = Symbol('holder')

/** For each schema that has been walked, whether all its parts could be wrapped. */
const walked = new WeakMap<object, boolean>()

/** The meter that the next outermost part takes up. */
let waiting: Meter | undefined

/** Meters the schema that `start` runs. */
export function withMeter<Result>(meter: Meter | undefined, start: () => Result): Result {
  const outer = waiting
  waiting = meter
  try {
    return start()
  } finally {
    waiting = outer
  }
}

/** Whether an issue only stands for values that were skipped. */
export function isSkipMark(issue: object): boolean {
  return 'isSkipMark' in issue
}

/**
 * Wraps a schema, and says whether it can be metered. Its parts are wrapped in advance as far as they can be found,
 * because a library may call one of them past its wrapper, and that would hide all the parts in it.
 */
export function wrapSchema<Part extends object, Input, Outcome>(
  library: Library<Part, Input, Outcome>,
  root: Part,
): boolean {
  if (!walked.has(root)) {
    const parts = new Set([root])
    for (const part of parts) {
      if (parts.size > MOST_PARTS) break
      for (const child of absorbPlainParts(library, library.layoutOf(part)).children) parts.add(child)
      parts.add(library.guessLazy?.(part) ?? part)
    }
    const isWrapped = [...parts].every((part) => wrap(library, part))
    walked.set(root, isWrapped)
  }
  return walked.get(root) === true && wrap(library, root)
}

/** Wraps a part unless it is wrapped already, and says whether it is now. */
export function wrap<Part extends object, Input, Outcome>(library: Library<Part, Input, Outcome>, part: Part): boolean {
  const holder = library.holderOf(part)
  if (holder === undefined) return false
  const own: Method<Input, Outcome> = Reflect.get(holder, library.method)
  if (Reflect.get(own, HOLDER) === holder) return true
  const wrapper = Object.assign(wrapperOf(library, part, own), own, { [HOLDER]: holder })
  if (!Reflect.set(holder, library.method, wrapper)) return false
  library.wrapLazy?.(part)
  return true
}

function wrapperOf<Part extends object, Input, Outcome>(
  library: Library<Part, Input, Outcome>,
  part: Part,
  own: Method<Input, Outcome>,
): Method<Input, Outcome> {
  const checker: ItemChecker<Input, Context | undefined, Outcome> = { check, skip, hasFailed: library.hasFailed }
  const metered = library.methodFor?.(part, own, true) ?? own
  const unmetered = library.methodFor?.(part, own, false) ?? own
  const holder = library.holderOf(part)
  let known: Layout<Part> | undefined
  let lastMeter: Meter | undefined

  function skip(input: Input, isMarked: boolean): Outcome {
    const mark = { code: 'custom', path: [], message: 'Not checked', continue: false, isSkipMark: true }
    return library.fail(input, isMarked ? [mark] : [])
  }

  function prepare(meter: Meter): Layout<Part> {
    if (known === undefined) {
      known = absorbPlainParts(library, library.layoutOf(part))
      meter.spend(FIRST_CALL * known.call)
    }
    // This is done for each run, since `zod/compile` may have replaced a child's method.
    if (meter !== lastMeter) for (const child of known.children) wrap(library, child)
    lastMeter = meter
    return known
  }

  function check(input: Input, options: Context | undefined, meter: Meter): Outcome | Promise<Outcome> {
    const { item, key, call, issue, costOf } = prepare(meter)
    meter.spend(costOf && !meter.isSpent ? call + costOf(library.valueIn(input)) : call)
    if (meter.isSpent) return skip(input, true)
    const { list } = meter
    const issues = library.countIssues(input)
    // If a record's keys and values share a part, the checks of its keys would be taken for those of its values.
    meter.list = item && item !== key ? new ItemList(item, library.valueIn(input), meter) : undefined
    const outcome = metered.call(holder, input, options)
    meter.list = list
    meter.spend(issue * Math.max(0, library.countIssues(input) - issues))
    if (outcome instanceof Promise) meter.addPromise()
    return outcome
  }

  function checkOutermost(input: Input, options: Context | undefined, meter: Meter): Outcome | Promise<Outcome> {
    // Valibot shares one object of options among all runs.
    const copy = { ...options }
    const context = library.contextOf(input, copy) as Context
    context[METER] = meter
    return withMeter(undefined, () => check(input, copy, meter))
  }

  return function (this: unknown, input, options) {
    // Valibot derives one part from another by spreading it, which copies this wrapper too.
    if (this !== holder) return own.call(this, input, options)
    const meter = library.contextOf(input, options)?.[METER] as Meter | undefined
    if (meter === undefined)
      return waiting ? checkOutermost(input, options, waiting) : unmetered.call(this, input, options)
    if (meter.list?.item !== part) return check(input, options, meter)
    return (meter.list as ItemList<Input, Context | undefined, Outcome>).add(checker, input, options)
  }
}

/** Most calls are those of plain parts, so these are paid for in advance. The children that are left need a wrapper. */
function absorbPlainParts<Part, Input, Outcome>(
  library: Library<Part, Input, Outcome>,
  layout: Layout<Part>,
): Layout<Part> {
  const plainLayoutOf = (part: Part): Layout<Part> | undefined => {
    const inner = library.layoutOf(part)
    const absorbed = inner.isPlain ? absorbPlainParts(library, inner) : undefined
    return absorbed?.children.length === 0 ? absorbed : undefined
  }
  const result = { ...layout, children: layout.isPlain ? [] : [...layout.children] }
  for (const part of layout.isPlain ? layout.children : layout.members) {
    const plain = plainLayoutOf(part)
    if (plain === undefined) result.children.push(part)
    else result.issue = Math.max(result.issue, plain.issue)
    // What is inside an `optional` runs only for values that were sent, and the limit on fields bounds those.
    if (plain && !layout.isPlain) result.call += plain.call
  }
  return result
}
