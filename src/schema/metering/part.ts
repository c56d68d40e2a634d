// In Zod and Valibot, a schema is a tree of parts, and each part has one method that checks a value. This wraps it.
import { type ItemChecker, ItemList } from './item-list.js'
import type { Meter } from './meter.js'

/** The names under which a part keeps the schema for its items, in any of the libraries. */
const ITEMS = ['element', 'item', 'type', 'valueType', 'value', 'rest', 'catchall']
/** The names under which it keeps any other part, or an array of them. An object's members are not among these. */
export const CHILDREN: string[] = [
  ...ITEMS,
  ...['keyType', 'key', 'items', 'options', 'left', 'right', 'innerType', 'wrapped', 'schema', 'in', 'out', 'pipe'],
]

/** What an issue costs at each level that it passes through. */
export const ISSUE_COST = 30
/** A part's first call costs this many times more. That matters where a lazy part builds a new schema for each value. */
const FIRST_CALL = 20

const METER: unique symbol = Symbol('meter')

/** What a library hands down to every part during one run. */
export interface Context {
  [METER]?: Meter
}

export type Definition = Record<string, unknown>
export type Method<Input, Outcome> = (input: Input, options?: Context) => Outcome | Promise<Outcome>

/** How one library calls its parts. */
export interface Library<Input, Outcome> {
  isPart(value: unknown): value is object
  contextOf(input: Input, options: Context | undefined): Context | undefined
  valueIn(input: Input): unknown
  /** The length of the array to which this call adds its issues. */
  countIssues(input: Input): number
  hasFailed(outcome: Outcome): boolean
  /** The outcome for a value that was not checked. No refinement or transform may go on to use it. */
  fail(input: Input, issues: object[]): Outcome
}

export interface Costs {
  call: number
  issue: number
}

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

/** Wraps the method of `part`. `prepare` is called once, before its first metered call. */
export function metered<Input, Outcome>(
  library: Library<Input, Outcome>,
  part: object,
  definition: Definition,
  method: Method<Input, Outcome>,
  prepare: () => Costs,
): Method<Input, Outcome> {
  let itemSchema: object | undefined
  let costs: Costs | undefined
  const checker: ItemChecker<Input, Context | undefined, Outcome> = { check, skip, hasFailed: library.hasFailed }

  function skip(input: Input, isMarked: boolean): Outcome {
    return library.fail(input, isMarked ? [{ code: 'custom', path: [], message: 'Not checked', isSkipMark: true }] : [])
  }

  function check(input: Input, options: Context | undefined, meter: Meter): Outcome | Promise<Outcome> {
    if (meter.isSpent) return skip(input, true)
    if (costs === undefined) {
      itemSchema = ITEMS.map((name) => definition[name]).find(library.isPart)
      costs = prepare()
      meter.spend(FIRST_CALL * costs.call)
    }
    meter.spend(costs.call)
    const { list } = meter
    const issues = library.countIssues(input)
    meter.list = itemSchema && new ItemList(itemSchema, library.valueIn(input), meter)
    const outcome = method.call(part, input, options)
    meter.list = list
    meter.spend(costs.issue * Math.max(0, library.countIssues(input) - issues))
    return outcome
  }

  function checkOutermost(input: Input, options: Context | undefined, meter: Meter): Outcome | Promise<Outcome> {
    // Valibot shares one object of options among all runs.
    const own = { ...options }
    const context = library.contextOf(input, own) as Context
    context[METER] = meter
    return withMeter(undefined, () => check(input, own, meter))
  }

  return function (this: unknown, input, options) {
    const meter = library.contextOf(input, options)?.[METER]
    if (meter === undefined)
      return waiting ? checkOutermost(input, options, waiting) : method.call(this, input, options)
    if (meter.list?.itemSchema !== part) return check(input, options, meter)
    return (meter.list as ItemList<Input, Context | undefined, Outcome>).add(checker, input, options)
  }
}
