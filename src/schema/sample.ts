// Cuts converted data off after so many of the faults that can be seen without running its schema.
import { isObject } from '../core/check-options.js'
import { toSlot } from '../nest/branch.js'
import { type Budget, Weight } from './budget.js'
import { type ListShape, memberShape, mergeLists, type ObjectShape, type Shape, Takes, UNKNOWN } from './shape.js'
import { chooseVariant } from './variants.js'

/** Real forms seldom have more levels than this. */
const USUAL_LEVELS = 4
/** V8 stores an object's indices in an array, unless one is further than this from the one before. */
const WIDEST_GAP = 1024

/**
 * The data itself or, if it has `mostFaults` plain faults, a copy that ends after them. What it finds costly for a
 * schema in other ways, it charges to the budget.
 */
export function sampleOf(data: unknown, shape: Shape, mostFaults: number, budget: Budget): unknown {
  return new Sampler(mostFaults, budget).sample(data, shape, 0)
}

export function memberOf(value: unknown, step: PropertyKey): unknown {
  return (value as Record<PropertyKey, unknown> | null | undefined)?.[step]
}

class Sampler {
  readonly #mostFaults: number
  readonly #budget: Budget
  #faults = 0

  constructor(mostFaults: number, budget: Budget) {
    this.#mostFaults = mostFaults
    this.#budget = budget
  }

  /** It copies only what it shortens. */
  sample(value: unknown, shape: Shape, level: number): unknown {
    if (level > USUAL_LEVELS) this.#budget.spend(Weight.ExtraLevel * (level - USUAL_LEVELS))
    const { lists, objects } = shape
    if (Array.isArray(value)) return lists.length > 0 ? this.#sampleList(value, mergeLists(lists), level) : value
    if (isObject(value) && objects.length > 0) {
      const members = value as Record<string, unknown>
      return this.#sampleObject(members, chooseVariant(objects, members), level)
    }
    if (isPlainFault(value, shape)) this.#faults++
    return value
  }

  #sampleList(items: unknown[], { prefix, rest, minItems }: ListShape, level: number): unknown[] {
    if (items.length < minItems) this.#faults++
    for (let at = 0; at < items.length; at++) {
      if (this.#faults >= this.#mostFaults) return items.slice(0, at)
      if (items[at] === undefined && at < prefix.length) this.#faults++
      const item = this.sample(items[at], at < prefix.length ? prefix[at] : rest, level + 1)
      if (!Object.is(item, items[at])) return [...items.slice(0, at), item]
    }
    return items
  }

  #sampleObject(members: Record<string, unknown>, object: ObjectShape, level: number): object {
    for (const name of object.required) {
      if (!Object.hasOwn(members, name) && !(memberShape(object, name).takes & Takes.AsSent)) this.#faults++
    }
    let copy: Record<string, unknown> | undefined
    let lastIndex = 0
    const names = Object.keys(members)
    for (let at = 0; at < names.length; at++) {
      const name = names[at]
      const value = members[name]
      const property = object.properties.get(name)
      const shape = property ?? memberShape(object, name)
      const slot = property || shape === UNKNOWN ? name : toSlot(name)
      if (typeof slot === 'number' && slot - lastIndex <= WIDEST_GAP) {
        this.#budget.spend(Weight.EmptySlot * (slot - lastIndex))
        lastIndex = slot
      }
      const isKept =
        this.#faults < this.#mostFaults || (property !== undefined && staysSmall(value, shape, name, object))
      const kept = isKept ? this.sample(value, shape, level + 1) : undefined
      if (!Object.is(kept, value)) copy ??= pick(members, names.slice(0, at))
      if (copy && isKept) copy[name] = kept
    }
    return copy ?? members
  }
}

/** Whether a value is text that could not be converted, or an unticked checkbox that has to be ticked. */
function isPlainFault(value: unknown, { takes, literals }: Shape): boolean {
  if (typeof value === 'string') return !(takes & (Takes.AnyText | Takes.Opaque) || literals.has(value))
  return value === false && literals.has(true) && !literals.has(false)
}

/**
 * Whether a property can stay after the end of a sample, which spares the schema an issue that the data does not have.
 * A list is emptied. An object could hold any number of others if the schema lets it be left out, or be something else.
 */
function staysSmall(value: unknown, { takes, objects }: Shape, name: string, parent: ObjectShape): boolean {
  if (!isObject(value) || Array.isArray(value) || objects.length === 0) return true
  return takes === 0 && objects.length === 1 && parent.required.includes(name)
}

function pick(members: Record<string, unknown>, names: string[]): Record<string, unknown> {
  return Object.setPrototypeOf(
    Object.fromEntries(names.map((name) => [name, members[name]])),
    Object.getPrototypeOf(members),
  )
}
