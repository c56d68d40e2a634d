import { Branch } from '../nest/branch.js'
import { type Child, Container, type Leaf, Repeats } from '../nest/containers.js'
import type { Tree } from '../nest/tree.js'
import { anyOf, isFilePlace, type ListShape, memberShape, type ObjectShape, type Shape, Takes } from './shape.js'
import { fromCheckboxPair, fromText } from './text.js'
import { chooseVariant } from './variants.js'

/** Where each item of a list stood in the form: its index, or `'whole'` for a list made of one value. */
export type Origins = readonly number[] | 'whole'

/** Turns an unfinished tree into what a shape wants. Throughout, `undefined` stands for a missing value. */
export class Conversion {
  readonly #tree: Tree
  /** Only for the lists whose items have moved. */
  #origins: Map<unknown, Origins> | undefined

  constructor(tree: Tree) {
    this.#tree = tree
  }

  originsOf(list: unknown): Origins | undefined {
    return this.#origins?.get(list)
  }

  /** `mayWrap` is off inside a list of one, or a list of itself would be wrapped for ever. */
  convert(child: Child, shape: Shape, mayWrap = true): unknown {
    if (typeof child === 'string' || !(child instanceof Branch)) return this.#fromLeaf(child, shape, mayWrap)
    const { lists, objects } = shape
    if (child instanceof Repeats) {
      if (lists.length > 0) return this.#toList(child, lists)
      return fromCheckboxPair(child.toItems(), shape) ?? this.#tree.toValue(child)
    }
    const looksLikeList = !child.keyed && (child.indices === child.length || objects.length === 0)
    if (looksLikeList && lists.length > 0) return this.#toList(child, lists)
    if (objects.length > 0 && (child.keyed || !(child instanceof Container && child.appended))) {
      const members = child.toMembers()
      return this.#toObject(members, chooseVariant(objects, members))
    }
    return mayWrap && lists.length > 0 ? this.#wrap(child, lists) : this.#tree.toValue(child)
  }

  #fromLeaf(leaf: Leaf, shape: Shape, mayWrap: boolean): unknown {
    if (typeof leaf === 'string') {
      const value = fromText(leaf, shape)
      if (value !== undefined || leaf === '') return value
    } else if (isFilePlace(shape)) return leaf
    return mayWrap && shape.lists.length > 0 ? this.#wrap(leaf, shape.lists) : leaf
  }

  /** Converts in place: the branch's object has its keys already, and is safe from huge indices. */
  #toObject(members: Record<string, unknown>, object: ObjectShape): object {
    for (const name in members) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this spelling free in a for-in loop, and not hasOwn.
      if (!Object.prototype.hasOwnProperty.call(members, name)) continue
      const child = members[name] as Child
      const value = this.convert(child, memberShape(object, name))
      if (value === undefined) delete members[name]
      else if (value !== child) members[name] = value
    }
    return fillUnsent(members, object, NO_OBJECTS)
  }

  #toList(branch: Branch<Leaf>, lists: ListShape[]): unknown[] {
    const { prefix, rest, minItems } = mergeLists(lists)
    const children = branch.toItems()
    const indices = branch.indices === branch.length ? undefined : branch.usedIndices()
    const items: unknown[] = prefix.map(() => undefined)
    const origins = prefix.map((_, place) => place)
    for (let at = 0; at < children.length; at++) {
      const index = indices ? indices[at] : at
      const item = this.convert(children[at], index < prefix.length ? prefix[index] : rest)
      if (index < prefix.length) items[index] = item
      else if (item !== undefined) {
        items.push(item)
        origins.push(index)
      }
    }
    if (prefix.length > 0) fillTuple(items, prefix, minItems)
    if (items.length > 0 && origins[items.length - 1] !== items.length - 1) this.#noteOrigins(items, origins)
    return items
  }

  #wrap(child: Child, lists: ListShape[]): unknown[] {
    const { prefix, rest } = mergeLists(lists)
    const items = [this.convert(child, prefix[0] ?? rest, false)]
    this.#noteOrigins(items, 'whole')
    return items
  }

  #noteOrigins(list: unknown[], origins: Origins): void {
    this.#origins ??= new Map()
    this.#origins.set(list, origins)
  }
}

const NO_OBJECTS: readonly ObjectShape[] = []

/**
 * What a required place holds when the form has nothing for it. An object is made so that its checkboxes can be
 * false and its issues can name its inputs. `open` holds the objects being made, so that a cycle ends.
 */
function unsentValue({ takes, lists, objects }: Shape, open: readonly ObjectShape[]): unknown {
  if (takes & Takes.Boolean) return false
  if (lists.length > 0) return []
  if (takes !== 0 || objects.length !== 1 || open.includes(objects[0])) return undefined
  return fillUnsent({}, objects[0], [...open, objects[0]])
}

function fillUnsent(members: Record<string, unknown>, object: ObjectShape, open: readonly ObjectShape[]): object {
  for (const name of object.required) {
    const value = Object.hasOwn(members, name) ? undefined : unsentValue(memberShape(object, name), open)
    if (value !== undefined) members[name] = value
  }
  return members
}

/** A tuple's items keep their places, so only those at its end can be left out. */
function fillTuple(items: unknown[], prefix: Shape[], minItems: number): void {
  for (const [place, shape] of prefix.slice(0, minItems).entries()) {
    if (items[place] === undefined) items[place] = unsentValue(shape, NO_OBJECTS)
  }
  while (items.length > minItems && items.at(-1) === undefined) items.pop()
}

function mergeLists(lists: ListShape[]): ListShape {
  if (lists.length === 1) return lists[0]
  const length = Math.max(...lists.map((list) => list.prefix.length))
  return {
    prefix: Array.from({ length }, (_, place) => anyOf(lists.map((list) => list.prefix[place] ?? list.rest))),
    rest: anyOf(lists.map((list) => list.rest)),
    minItems: Math.min(...lists.map((list) => list.minItems)),
    maxItems: Math.max(...lists.map((list) => list.maxItems)),
  }
}
