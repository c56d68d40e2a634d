// A schema reports each member that each object lacks, and cannot be told to stop. So a small form of many empty rows
// would cost it millions of issues. Such a form has to be found, and refused, before the schema is run.
import { isObject } from '../core/check-options.js'
import { containersIn, isRecord } from '../core/kinds.js'
import { toSlot } from '../nest/branch.js'
import { type Budget, Weight } from './budget.js'
import type { Issue } from './conversion.js'
import { type ListShape, memberShape, mergeLists, type ObjectShape, type Shape, Takes, UNKNOWN } from './shape.js'
import { chooseVariant } from './variants.js'

const MOST_FAULTS = 10_000
/** Real forms seldom have more levels than this. */
const USUAL_LEVELS = 4
/** V8 stores an object's indices in an array, unless one is further than this from the one before. */
const WIDEST_GAP = 1024

/**
 * The faults that can be seen in converted data without its schema, if there are too many to run that on it.
 * What is costly for a schema in other ways is charged to the budget.
 */
export function survey(data: unknown, shape: Shape, budget: Budget): Issue[] | undefined {
  const faults: Issue[] = []
  const path: PropertyKey[] = []
  const hasRoom = (): boolean => faults.length <= MOST_FAULTS * budget.scale

  function note(message: string, ...steps: PropertyKey[]): void {
    if (hasRoom()) faults.push({ path: [...path, ...steps], message })
  }

  function visit(value: object, { takes, lists, objects }: Shape): void {
    const members = value as Record<string, unknown>
    if (takes & Takes.Opaque) budget.spend(Weight.Undescribed * containersIn(value).filter(isRecord).length)
    else if (Array.isArray(value)) {
      if (lists.length > 0) visitList(value, mergeLists(lists))
    } else if (objects.length > 0) visitObject(members, chooseVariant(objects, members))
  }

  function visitChild(step: PropertyKey, child: unknown, shape: Shape): void {
    if (typeof child === 'string' && !takesText(child, shape)) note('Expected another kind of value', step)
    if (!isObject(child) || !hasRoom()) return
    path.push(step)
    visit(child, shape)
    path.pop()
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
      const value = members[name]
      if (value) continue
      const shape = memberShape(object, name)
      if (isMissing(value, shape)) note('Expected a value', name)
      else if (value === undefined && !shape.hasFallback) budget.spend(Weight.Undecided)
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
      const value = members[name]
      if (typeof value === 'string' || isObject(value)) visitChild(name, value, memberShape(object, name))
    }
  }

  function chargeDepth(values: number): void {
    if (path.length >= USUAL_LEVELS) budget.spend(Weight.ExtraLevel * values * (path.length + 1 - USUAL_LEVELS))
  }

  if (isObject(data)) visit(data, shape)
  return hasRoom() ? undefined : faults
}

function takesText(text: string, { takes, literals, hasFallback }: Shape): boolean {
  return (takes & (Takes.AnyText | Takes.Opaque)) !== 0 || hasFallback || literals.has(text)
}

/** A checkbox that has to be ticked is missing too, though the conversion has put `false` in its place. */
function isMissing(value: unknown, { takes, literals, hasFallback }: Shape): boolean {
  if (hasFallback) return false
  if (value === undefined) return !(takes & Takes.AsSent)
  return value === false && literals.has(true) && !literals.has(false)
}
