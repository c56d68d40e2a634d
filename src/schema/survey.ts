// A schema reports every fault of every value, and cannot be told to stop. So a small form of many empty rows would
// cost it millions of issues. Such a form has to be found, and refused, before the schema is run.
import { containersIn, isBlob, isRecord } from '../core/kinds.js'
import { toSlot } from '../nest/branch.js'
import { type Budget, USUAL_LEVELS, Weight } from './budget.js'
import type { Issue } from './conversion.js'
import {
  type ListShape,
  memberShape,
  mergeLists,
  type ObjectShape,
  type Shape,
  scalarKind,
  Takes,
  UNKNOWN,
} from './shape.js'
import { chooseVariant, countMissing } from './variants.js'

/** A schema can afford the issues of this many values, so a form with fewer, sent or not, needs no survey. */
export const MOST_FAULTS = 25_000
/** Fewer objects cannot lack enough members to matter. */
const MANY_UNDESCRIBED = 500
/** V8 stores an object's indices in an array, unless one is further than this from the one before. */
const WIDEST_GAP = 1024

export interface Survey {
  /** The faults that can be seen without running the whole schema, if there are too many to run it. */
  faults: Issue[] | undefined
  /** The objects of which the shape says nothing, if there are many. */
  undescribed: object[]
}

/** Looks through converted data. What is costly for a schema in other ways than by faults is charged to the budget. */
export function survey(data: unknown, shape: Shape, budget: Budget): Survey {
  const faults: Issue[] = []
  const undescribed: object[] = []
  const path: PropertyKey[] = []
  const hasRoom = (): boolean => faults.length <= MOST_FAULTS * budget.scale

  function note(message: string | undefined, ...steps: PropertyKey[]): void {
    if (message !== undefined && hasRoom()) faults.push({ path: [...path, ...steps], message })
  }

  function visit(value: unknown, shape: Shape): void {
    const { takes, lists, objects } = shape
    if (takes & Takes.Opaque) {
      for (const container of containersIn(value)) if (isRecord(container)) undescribed.push(container)
    } else if (Array.isArray(value) && lists.length > 0) visitList(value, mergeLists(lists))
    else if (objects.length > 0 && isRecord(value)) visitVariants(value, objects)
    else if (value !== undefined && shape !== UNKNOWN) note(faultOf(value, shape))
  }

  function visitChild(step: PropertyKey, child: unknown, shape: Shape): void {
    if (!hasRoom()) return
    path.push(step)
    visit(child, shape)
    path.pop()
  }

  /** A union tries its members until one fits. It keeps the issues of the others only if none does. */
  function visitVariants(members: Record<string, unknown>, variants: ObjectShape[]): void {
    const chosen = chooseVariant(variants, members, budget)
    const before = faults.length
    visitObject(members, chosen)
    const weight = faults.length > before ? Weight.Undecided : Weight.Unsent
    for (const variant of variants) {
      if (variant === chosen && faults.length === before) break
      if (variant.isTriedInTurn) budget.spend(weight * countMissing(variant, members))
    }
  }

  function visitList(items: unknown[], { prefix, rest, minItems }: ListShape): void {
    if (items.length < minItems) note('Expected more items')
    chargeDepth(items.length)
    for (let at = 0; at < items.length; at++) {
      if (at < prefix.length && isMissing(items[at], prefix[at])) note('Expected a value', at)
      else visitChild(at, items[at], at < prefix.length ? prefix[at] : rest)
    }
  }

  function visitObject(members: Record<string, unknown>, object: ObjectShape): void {
    for (const name of object.required) {
      if (!members[name] && isMissing(members[name], memberShape(object, name))) note('Expected a value', name)
    }
    for (const [name, { isUndecided, hasFallback }] of object.properties) {
      if (members[name] === undefined) budget.spend(isUndecided ? Weight.Undecided : hasFallback ? Weight.Unsent : 1)
    }
    const hasFreeKeys = object.rest !== UNKNOWN || object.patterns.length > 0
    let lastIndex = 0
    for (const name in members) {
      chargeDepth(1)
      const slot = hasFreeKeys ? toSlot(name) : name
      if (typeof slot === 'number' && slot - lastIndex <= WIDEST_GAP) {
        budget.spend(Weight.EmptySlot * (slot - lastIndex))
        lastIndex = slot
      }
      visitChild(name, members[name], memberShape(object, name))
    }
  }

  function chargeDepth(values: number): void {
    if (path.length >= USUAL_LEVELS) budget.spend(Weight.ExtraLevel * values * (path.length + 1 - USUAL_LEVELS))
  }

  visit(data, shape)
  return {
    faults: hasRoom() ? undefined : faults,
    undescribed: undescribed.length > MANY_UNDESCRIBED ? undescribed : [],
  }
}

/** Why the schema would refuse a value that has no members for it to look into, if that can be told. */
function faultOf(value: unknown, { takes, literals, hasFallback, checks, files }: Shape): string | undefined {
  if (takes & Takes.AsSent || hasFallback || literals.has(value) || (files.length > 0 && isBlob(value)))
    return undefined
  const kind = scalarKind(value)
  if (takes & kind && (kind & (Takes.Boolean | Takes.Null) || checks.includes(undefined))) return undefined
  let fault: string | undefined = 'Expected another kind of value'
  // A schema that coerces takes other kinds than its own, so each check is asked about every value.
  for (const check of checks) if (check && fault) fault = check(value)
  return fault
}

/** A checkbox that has to be ticked is missing too, though the conversion has put `false` in its place. */
function isMissing(value: unknown, { takes, literals, hasFallback }: Shape): boolean {
  if (hasFallback) return false
  if (value === undefined) return !(takes & Takes.AsSent)
  return value === false && literals.has(true) && !literals.has(false)
}
