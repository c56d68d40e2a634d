// A schema reports every fault of every value, and cannot be told to stop. So a small form of many empty rows would
// cost it millions of issues. Such a form has to be found, and refused, before the schema is run.
import { isObject } from '../core/check-options.js'
import { containersIn, isRecord } from '../core/kinds.js'
import { toSlot } from '../nest/branch.js'
import { type Budget, USUAL_LEVELS, Weight } from './budget.js'
import type { Issue } from './conversion.js'
import { type ListShape, memberShape, mergeLists, type ObjectShape, type Shape, Takes, UNKNOWN } from './shape.js'
import { chooseVariant, countMissing } from './variants.js'

/** A schema can afford the issues of this many values, so a form with fewer, sent or not, needs no survey. */
export const MOST_FAULTS = 25_000
/** V8 stores an object's indices in an array, unless one is further than this from the one before. */
const WIDEST_GAP = 1024

export interface Survey {
  /** The faults that can be seen without running the whole schema, if there are too many to run it. */
  faults: Issue[] | undefined
  /** The objects of which the shape says nothing. */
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

  function visit(value: object, { takes, lists, objects }: Shape): void {
    const members = value as Record<string, unknown>
    if (takes & Takes.Opaque) {
      for (const container of containersIn(value)) if (isRecord(container)) undescribed.push(container)
    } else if (Array.isArray(value)) {
      if (lists.length > 0) visitList(value, mergeLists(lists))
    } else if (objects.length > 0) {
      const chosen = chooseVariant(objects, members, budget)
      for (const other of objects) {
        if (other.isTriedInTurn && other !== chosen) budget.spend(Weight.Undecided * countMissing(other, members))
      }
      visitObject(members, chosen)
    }
  }

  function visitChild(step: PropertyKey, child: unknown, shape: Shape): void {
    if (!hasRoom()) return
    if (isObject(child)) {
      path.push(step)
      visit(child, shape)
      path.pop()
    } else if (typeof child === 'string' || typeof child === 'number') note(faultOf(child, shape), step)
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
    for (const name of object.undecided) if (members[name] === undefined) budget.spend(Weight.Undecided)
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

  if (isObject(data)) visit(data, shape)
  return { faults: hasRoom() ? undefined : faults, undescribed }
}

function faultOf(value: string | number, { takes, literals, hasFallback, checks }: Shape): string | undefined {
  if (takes & (Takes.Opaque | Takes.AsSent) || hasFallback || (literals.size > 0 && literals.has(value)))
    return undefined
  if (typeof value === 'string' && !(takes & Takes.AnyText)) return 'Expected another kind of value'
  let fault: string | undefined
  for (const check of checks) {
    fault = check?.(value)
    if (fault === undefined) break
  }
  return fault
}

/** A checkbox that has to be ticked is missing too, though the conversion has put `false` in its place. */
function isMissing(value: unknown, { takes, literals, hasFallback }: Shape): boolean {
  if (hasFallback) return false
  if (value === undefined) return !(takes & Takes.AsSent)
  return value === false && literals.has(true) && !literals.has(false)
}
