// In Zod and Valibot, a schema is a tree of parts, and each part has one method that checks a value.
// This is what metering has to know of such a library.
import { isRecord } from '../../core/kinds.js'

/** What a library hands down to every part during one run. */
export type Context = Record<symbol, unknown>
export type Method<Input, Outcome> = (input: Input, options?: Context) => Outcome | Promise<Outcome>
export type Definition = Record<string, unknown>

/** What one part is made of, and what it costs apart from the parts in it. */
export interface Layout<Part> {
  /** The parts that need no wrapper if they are plain, such as an object's members. This part then pays for them. */
  members: Part[]
  children: Part[]
  /** The child that checks each item of a list, or each value of a record. */
  item: Part | undefined
  /** The child that checks each key of a record. */
  key: unknown
  /** Whether it does a fixed amount of work, makes no promise and forgives no issue, if its children do the same. */
  isPlain: boolean
  call: number
  /** What each issue costs that the part makes or passes on. */
  issue: number
  /** What it costs besides, if that depends on the value. */
  costOf?: ((value: unknown) => number) | undefined
}

export interface Library<Part, Input, Outcome> {
  readonly method: string
  /** The object that has the method, or `undefined` if the part must not be metered. */
  holderOf(part: Part): object | undefined
  /** What the wrapper calls in a run with a meter or without, given the part's own method. Default: that method. */
  methodFor?(part: Part, own: Method<Input, Outcome>, isMetered: boolean): Method<Input, Outcome>
  /** If the part asks a function for its child at every call, makes that function wrap what it gives. */
  wrapLazy?(part: Part): void
  /** What such a function is likely to give, where it may be called past our wrapper. */
  guessLazy?(part: Part): Part | undefined
  layoutOf(part: Part): Layout<Part>
  contextOf(input: Input, options: Context | undefined): Context | undefined
  valueIn(input: Input): unknown
  /** The length of the array to which this call adds its issues. */
  countIssues(input: Input): number
  hasFailed(outcome: Outcome): boolean
  /** The outcome for a value that was not checked. No refinement or transform may go on to use it. */
  fail(input: Input, issues: object[]): Outcome
}

/** What an issue usually costs at each level that it passes through. */
export const ISSUE_COST = 30

/** The names under which a definition keeps a part, or an array of them, in any of the libraries. */
const CHILDREN = new Set([
  ...['element', 'item', 'items', 'rest', 'type', 'key', 'keyType', 'value', 'valueType', 'catchall'],
  ...['options', 'left', 'right', 'innerType', 'wrapped', 'schema', 'in', 'out', 'pipe'],
])

export function childrenOf<Part>(definition: Definition, isPart: (value: unknown) => value is Part): Part[] {
  return Object.keys(definition)
    .filter((name) => CHILDREN.has(name))
    .flatMap((name) => definition[name])
    .filter(isPart)
}

/** Zod merges the two sides of an intersection in a time that grows with the square of their keys. */
export function mergingCost(value: unknown): number {
  return keysOf(value).length ** 2 / 50
}

/** Zod's message for a strict object quotes every unknown key. */
export function quotingCost(value: unknown): number {
  return keysOf(value).reduce((cost, key) => cost + key.length / 4, 0)
}

function keysOf(value: unknown): string[] {
  return isRecord(value) ? Object.keys(value) : []
}
