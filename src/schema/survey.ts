// A schema reports every member that every row lacks, so a small form of many empty rows would cost it millions of
// issues. Where a schema cannot be metered, such a form has to be found, and refused, before it is run.
import { containersIn, isRecord } from '../core/kinds.js'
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
import { chooseVariant } from './variants.js'

/** A schema can afford the issues of this many values. */
const MOST_FAULTS = 25_000
/** Fewer objects cannot lack enough members to matter. */
const MANY_UNDESCRIBED = 500

export interface Survey {
  /** The faults that can be seen without running the schema, if there are too many to run it. */
  faults: Issue[] | undefined
  /** The objects of which the shape says nothing, if there are many. */
  undescribed: object[]
}

/** Looks through converted data. What is costly for a schema, but may not be a fault, is charged to the budget. */
export function survey(data: unknown, shape: Shape, budget: Budget): Survey {
  const faults: Issue[] = []
  const undescribed: object[] = []
  const path: PropertyKey[] = []
  let unions = 0
  const hasRoom = (): boolean => faults.length <= MOST_FAULTS * budget.scale

  function note(message: string, ...steps: PropertyKey[]): void {
    // Another member of a union may take what the one that fits best does not.
    if (unions > 0) budget.spend(Weight.Undecided)
    else if (hasRoom()) faults.push({ path: [...path, ...steps], message })
  }

  function visit(value: unknown, shape: Shape): void {
    const { takes, lists, objects } = shape
    if (takes & Takes.Opaque) {
      for (const container of containersIn(value)) if (isRecord(container)) undescribed.push(container)
    } else if (Array.isArray(value) && lists.length > 0) visitList(value, mergeLists(lists))
    else if (objects.length > 0 && isRecord(value)) visitVariants(value, objects)
    else if (value !== undefined && !isTaken(value, shape)) note('Expected another kind of value')
  }

  function visitChild(step: PropertyKey, child: unknown, shape: Shape): void {
    if (!hasRoom()) return
    budget.spend(Weight.ExtraLevel * Math.max(0, path.push(step) - USUAL_LEVELS))
    visit(child, shape)
    path.pop()
  }

  function visitVariants(members: Record<string, unknown>, variants: ObjectShape[]): void {
    if (variants.length > 1) unions++
    visitObject(members, chooseVariant(variants, members, budget))
    if (variants.length > 1) unions--
  }

  function visitList(items: unknown[], { prefix, rest, minItems }: ListShape): void {
    if (items.length < minItems) note('Expected more items')
    for (let at = 0; at < items.length; at++) {
      if (at < prefix.length && isMissing(items[at], prefix[at])) note('Expected a value', at)
      else visitChild(at, items[at], at < prefix.length ? prefix[at] : rest)
    }
  }

  function visitObject(members: Record<string, unknown>, object: ObjectShape): void {
    for (const name of object.required) {
      if (!members[name] && isMissing(members[name], memberShape(object, name))) note('Expected a value', name)
    }
    for (const [name, { hasDefault }] of object.properties) {
      if (members[name] === undefined) budget.spend(hasDefault ? Weight.Default : 1)
    }
    for (const name in members) visitChild(name, members[name], memberShape(object, name))
  }

  visit(data, shape)
  return {
    faults: hasRoom() ? undefined : faults,
    undescribed: undescribed.length > MANY_UNDESCRIBED ? undescribed : [],
  }
}

/** Whether a value that has no members for the schema to look into is of a kind that it takes. */
function isTaken(value: unknown, shape: Shape): boolean {
  const { takes, literals, files } = shape
  return shape === UNKNOWN || files.length > 0 || literals.has(value) || (takes & scalarKind(value)) !== 0
}

/** A checkbox that has to be ticked is missing too, though the conversion has put `false` in its place. */
function isMissing(value: unknown, { literals, hasDefault }: Shape): boolean {
  if (value === undefined) return !hasDefault
  return value === false && literals.has(true) && !literals.has(false)
}
