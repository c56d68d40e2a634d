// The containers that bracket keys describe, while it is still open whether each is an array or an object.
import { makeSparse } from './sparse.js'

/** A value, or a branch that holds more nodes. */
export type TreeNode<Leaf = string> = Leaf | Branch<Leaf>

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

/** A node with children, each under an index or a name. */
export class Branch<Leaf = string> {
  /** One more than the highest index. */
  length = 0
  /** Whether it must be an object even if it has only indices. */
  keyed = false
  #indices = 0
  #hasBranches = false
  /** A single child needs no array or object yet, which makes a very deep key cheap to build and to refuse. */
  #only: TreeNode<Leaf> | undefined
  #onlySlot: Slot | undefined
  /** The children, while their indices are 0, 1, 2 and so on. */
  #items: TreeNode<Leaf>[] | undefined
  /** The children, once one has a name or an index out of sequence. This becomes the finished object. */
  #members: Record<string, TreeNode<Leaf>> | undefined
  #sparse = false
  readonly #createObject: () => object

  constructor(createObject: () => object) {
    this.#createObject = createObject
  }

  /** How many children have an index. */
  get indices(): number {
    return this.#indices
  }

  get(slot: Slot): TreeNode<Leaf> | undefined {
    if (this.#only !== undefined) return slot === this.#onlySlot ? this.#only : undefined
    if (this.#members === undefined) return typeof slot === 'number' ? this.#items?.[slot] : undefined
    const child = this.#members[slot]
    // An ordinary object inherits members, such as `constructor`.
    return child === undefined || Object.hasOwn(this.#members, slot) ? child : undefined
  }

  set(slot: Slot, child: TreeNode<Leaf>): void {
    if (typeof child !== 'string') this.#hasBranches = true
    else if (typeof slot === 'string') {
      // Most children are text under a name. Such a branch will be an object, so make that at once.
      this.keyed = true
      const members = this.#members ?? this.toMembers()
      members[slot] = child
      return
    }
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

  push(child: TreeNode<Leaf>): void {
    this.set(this.length, child)
  }

  /** Pushes each child. The branch may keep the array, so the caller must not use it again. */
  pushAll(children: TreeNode<Leaf>[]): void {
    if (this.keyed || this.length > 0) for (const child of children) this.push(child)
    else {
      this.#items = children
      this.#indices = this.length = children.length
      this.#hasBranches = true
    }
  }

  /** Turns the whole tree into arrays and objects, without recursion, since depth may be unlimited. */
  toValue(isArray: (branch: Branch<Leaf>) => boolean): object {
    const unfinished: Unfinished[] = []
    const root = this.open(isArray, unfinished)
    while (unfinished.length > 0) finishOne(isArray, unfinished)
    return root
  }

  /** Gives the branch's array or object, and adds it to `unfinished` if it still holds branches. */
  open(isArray: (branch: Branch<Leaf>) => boolean, unfinished: object[]): object {
    const value = !this.keyed && isArray(this) ? this.toItems() : this.toMembers()
    if (this.#hasBranches) unfinished.push(value)
    return value
  }

  /** The children by their slots, in the branch's own object. */
  toMembers(): Record<string, TreeNode<Leaf>> {
    this.#storeOnly()
    return this.#ownMembers()
  }

  /** The children of a branch that has only indices, in their order. The array may be the branch's own. */
  toItems(): TreeNode<Leaf>[] {
    if (this.#only !== undefined) return [this.#only]
    const members = this.#members
    return members === undefined ? (this.#items ?? []) : this.usedIndices().map((index) => members[index])
  }

  /** The indices in rising order. The branch must have no named children. */
  usedIndices(): number[] {
    if (this.#only !== undefined) return [this.#onlySlot as number]
    // Indices too large for an array, such as timestamps, come in the order they were added.
    return Object.keys(this.#members ?? this.toItems())
      .map(Number)
      .sort((a, b) => a - b)
  }

  #storeOnly(): void {
    if (this.#only !== undefined) this.#store(this.#onlySlot as Slot, this.#only)
    this.#only = undefined
  }

  #store(slot: Slot, child: TreeNode<Leaf>): void {
    if (this.#members === undefined && typeof slot === 'number' && slot <= (this.#items?.length ?? 0)) {
      // An empty array would grow to seventeen slots for its first item.
      if (this.#items) this.#items[slot] = child
      else this.#items = [child]
      return
    }
    const members = this.#ownMembers()
    if (typeof slot === 'number' && !this.#sparse) {
      makeSparse(members)
      this.#sparse = true
    }
    members[slot] = child
  }

  #ownMembers(): Record<string, TreeNode<Leaf>> {
    if (this.#members === undefined) {
      this.#members = this.#createObject() as Record<string, TreeNode<Leaf>>
      if (this.#items) Object.assign(this.#members, this.#items)
      this.#items = undefined
    }
    return this.#members
  }
}

export type Unfinished = Record<Slot, unknown>

/** Takes one unfinished array or object, turns its branches into values, and returns how many children it has. */
export function finishOne<Leaf>(isArray: (branch: Branch<Leaf>) => boolean, unfinished: Unfinished[]): number {
  const parent = unfinished.pop() as Unfinished
  const names = Array.isArray(parent) ? undefined : Object.keys(parent)
  const count = (names ?? parent).length as number
  for (let at = 0; at < count; at++) {
    const slot = names ? names[at] : at
    const child = parent[slot]
    if (child instanceof Branch) parent[slot] = child.open(isArray, unfinished)
  }
  return count
}
