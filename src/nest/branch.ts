// The containers that bracket keys describe, while it is still open whether each is an array or an object.

export type Twig = string | Branch

/** What {@link nest} builds. */
export type NestedValue = string | NestedValue[] | NestedObject
/** An object that {@link nest} builds. */
export interface NestedObject {
  [key: string]: NestedValue
}

/** An index as a number, or a name. */
export type Slot = string | number

/** A segment is an index if it is written as a number prints: digits, with no leading zero. */
export function toSlot(segment: string): Slot {
  if (segment === '' || segment.length > 15) return segment
  let index = 0
  for (let at = 0; at < segment.length; at++) {
    const digit = segment.charCodeAt(at) - 0x30
    if (digit < 0 || digit > 9 || (at > 0 && index === 0)) return segment
    index = index * 10 + digit
  }
  return index
}

const HIGHEST_ARRAY_INDEX = 2 ** 32 - 2

/** Children under indices and names. */
export class Branch {
  /** One more than the highest index. */
  length = 0
  /** Whether it must be an object even if it has only indices. */
  keyed = false
  #indices = 0
  #hasBranches = false
  /** An only child waits here, so that a chain of them is cheap to build and to refuse. */
  #only: Twig | undefined
  #onlySlot: Slot | undefined
  /** The children, while their indices are 0, 1, 2 and so on. */
  #items: Twig[] | undefined
  /** The children, once they are anything else. This becomes the finished object. */
  #members: Record<string, Twig> | undefined
  #sparse = false
  readonly #createObject: () => object

  constructor(createObject: () => object) {
    this.#createObject = createObject
  }

  /** How many children have an index. */
  get indices(): number {
    return this.#indices
  }

  get(slot: Slot): Twig | undefined {
    if (this.#only !== undefined) return slot === this.#onlySlot ? this.#only : undefined
    if (this.#members === undefined) return typeof slot === 'number' ? this.#items?.[slot] : undefined
    const child: unknown = this.#members[slot]
    // An ordinary object inherits members, none of which is a string or a branch.
    return typeof child === 'string' || child instanceof Branch ? child : undefined
  }

  set(slot: Slot, child: Twig): void {
    if (typeof child !== 'string') this.#hasBranches = true
    if (typeof slot === 'string') this.keyed = true
    else {
      if (slot >= this.length || this.get(slot) === undefined) this.#indices++
      if (slot >= this.length) this.length = slot + 1
    }
    if (this.#items || this.#members || (this.#only !== undefined && slot !== this.#onlySlot)) {
      this.#storeOnly()
      this.#store(slot, child)
    } else {
      this.#only = child
      this.#onlySlot = slot
    }
  }

  push(child: Twig): void {
    this.set(this.length, child)
  }

  /** Turns the whole tree into arrays and objects, without recursion, since depth may be unlimited. */
  finish(isArray: (branch: Branch) => boolean): NestedObject {
    this.#storeOnly()
    const root = this.#toMembers()
    const unfinished: Record<string, unknown>[] = this.#hasBranches ? [root] : []
    for (let container = unfinished.pop(); container; container = unfinished.pop()) {
      for (const slot of Array.isArray(container) ? container.keys() : Object.keys(container)) {
        const child = container[slot]
        if (!(child instanceof Branch)) continue
        child.#storeOnly()
        const value = !child.keyed && isArray(child) ? child.#toItems() : child.#toMembers()
        container[slot] = value
        if (child.#hasBranches) unfinished.push(value as Record<string, unknown>)
      }
    }
    return root as NestedObject
  }

  #storeOnly(): void {
    if (this.#only !== undefined) this.#store(this.#onlySlot as Slot, this.#only)
    this.#only = undefined
  }

  #store(slot: Slot, child: Twig): void {
    if (this.#members === undefined && typeof slot === 'number' && slot <= (this.#items?.length ?? 0)) {
      // An empty array would grow to seventeen slots for its first item.
      if (this.#items) this.#items[slot] = child
      else this.#items = [child]
      return
    }
    const members = this.#toMembers()
    if (typeof slot === 'number' && !this.#sparse) {
      // V8 gives an object with the key 1000 a thousand slots, unless it has once had a huge index.
      members[HIGHEST_ARRAY_INDEX] = ''
      delete members[HIGHEST_ARRAY_INDEX]
      this.#sparse = true
    }
    members[slot] = child
  }

  #toMembers(): Record<string, Twig> {
    if (this.#members === undefined) {
      this.#members = this.#createObject() as Record<string, Twig>
      if (this.#items) Object.assign(this.#members, this.#items)
      this.#items = undefined
    }
    return this.#members
  }

  #toItems(): Twig[] {
    const members = this.#members
    if (members === undefined) return this.#items ?? []
    // Indices too large for an array, such as timestamps, come in the order they were added.
    return Object.keys(members)
      .sort((a, b) => Number(a) - Number(b))
      .map((index) => members[index])
  }
}
