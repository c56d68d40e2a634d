import { isObject } from '../core/check-options.js'
import { containersIn, isBlob } from '../core/kinds.js'
import { isJsonType } from '../format/json.js'
import { Branch } from '../nest/branch.js'
import { type Child, KeyBranch, type Leaf, Repeats } from '../nest/nodes.js'
import type { Tree } from '../nest/tree.js'
import { type Budget, USUAL_LEVELS } from './budget.js'
import { MOST_ISSUES } from './invalid.js'
import { JsonPart, parseJson } from './json.js'
import {
  isFilePlace,
  type ListShape,
  memberShape,
  mergeLists,
  type ObjectShape,
  type Shape,
  Takes,
  takesFile,
  takesStructure,
} from './shape.js'
import { fromCheckboxPair, fromText } from './text.js'
import { fillObject, fillTuple } from './unsent.js'
import { chooseVariant } from './variants.js'

/** Where a list's items stood in the form: at these indices, as one `'whole'` value, or inside one `'json'` value. */
export type Origins = readonly number[] | 'whole' | 'json'

export interface Issue {
  path: PropertyKey[]
  message: string
}

/** Other text is no attempt at JSON, and gets the schema's own message. */
const LOOKS_LIKE_JSON = /^(?:\s*[[{]|null$)/

/** Turns an unfinished tree into what a shape wants. Throughout, `undefined` stands for a missing value. */
export class Conversion {
  /** The faults that the schema could not be relied on to find. */
  readonly issues: Issue[] = []
  /** Whether the budget's size understates the schema's work, since some values lie deep or were not converted. */
  hasUncounted = false
  /** About how long all the text is. */
  characters = 0
  /** The files that may be meant as JSON or go to a `preprocess`, where the shape does not tell what is wanted. */
  readonly unplacedFiles: object[] = []
  readonly #tree: Tree
  readonly #budget: Budget
  readonly #depth: number
  readonly #hasAttachments: boolean
  /** Where the value that is being converted will be in the result. */
  readonly #path: PropertyKey[] = []
  /** Only for the values whose contents are not where the form's keys put them. */
  #origins: Map<unknown, Origins> | undefined

  /** `depth` is how many levels the result may have. */
  constructor(tree: Tree, budget: Budget, depth: number, hasAttachments: boolean) {
    this.#tree = tree
    this.#budget = budget
    this.#depth = depth
    this.#hasAttachments = hasAttachments
  }

  originsOf(list: unknown): Origins | undefined {
    return this.#origins?.get(list)
  }

  /** `mayWrap` is off inside a list of one, or a schema that is a list of itself would be wrapped for ever. */
  convert(child: Child, shape: Shape, mayWrap = true): unknown {
    if (typeof child === 'string') return this.#fromText(child, shape, mayWrap)
    if (child instanceof JsonPart) return this.#fromJsonPart(child, shape, mayWrap)
    if (!(child instanceof Branch)) return this.#fromFile(child, shape, mayWrap)
    if (shape.takes & Takes.AsSent) return this.#asSent(child)
    const { lists, objects } = shape
    if (child instanceof Repeats) {
      if (lists.length > 0) return this.#toList(child, lists)
      return fromCheckboxPair(child.toItems(), shape) ?? this.#asSent(child)
    }
    const looksLikeList = !child.keyed && (child.indices === child.length || objects.length === 0)
    if (looksLikeList && lists.length > 0) return this.#toList(child, lists)
    if (objects.length > 0 && (child.keyed || !(child instanceof KeyBranch && child.appended))) {
      const members = child.toMembers()
      if (child.indices > 0) this.#budget.chargeEmptySlots(members)
      for (const { properties } of objects) this.#budget.places += properties.size
      return this.#toObject(members, chooseVariant(objects, members, this.#budget))
    }
    return mayWrap && lists.length > 0 ? this.#wrap(child, lists) : this.#asSent(child)
  }

  #convertAt(step: PropertyKey, child: Child, shape: Shape, mayWrap = true): unknown {
    // Most values are text that converts at once, and need no path.
    const plain = typeof child === 'string' ? fromText(child, shape) : undefined
    if (typeof plain === 'string') this.characters += plain.length
    if (plain !== undefined) return plain
    if (this.#path.push(step) >= USUAL_LEVELS) this.hasUncounted = true
    const value = this.convert(child, shape, mayWrap)
    this.#path.pop()
    return value
  }

  #fromText(text: string, shape: Shape, mayWrap: boolean): unknown {
    this.characters += text.length
    const value = fromText(text, shape)
    if (value !== undefined || text === '') return value
    if (takesStructure(shape) && LOOKS_LIKE_JSON.test(text)) {
      const isItem = mayWrap && shape.lists.some(({ prefix, rest }) => fromText(text, prefix[0] ?? rest) !== undefined)
      if (!isItem) return this.#fromJson(text, shape)
    }
    return mayWrap && shape.lists.length > 0 ? this.#wrap(text, shape.lists) : text
  }

  #fromJsonPart({ sent, text }: JsonPart, shape: Shape, mayWrap: boolean): unknown {
    const isWanted = takesStructure(shape) && (typeof sent === 'string' || !takesFile(shape))
    if (!isWanted || sent === '') return this.convert(sent, shape, mayWrap)
    return shape.takes & Takes.AsSent ? text : this.#fromJson(text, shape)
  }

  #fromJson(text: string, { takes, lists, objects }: Shape): unknown {
    this.hasUncounted = true
    const levels = this.#depth - this.#path.length
    // Bad JSON is slow to find, so none is parsed once there are enough issues.
    const value = this.issues.length < MOST_ISSUES ? parseJson(text, levels, this.#budget) : undefined
    if (value === undefined) return this.#refuse('Expected valid JSON')
    // Clients that send a list as one part for each item send a list of one as a single part.
    const isItem = lists.length > 0 && objects.length === 0 && (takes & ~Takes.Null) === 0
    const result = isItem && value !== null && !Array.isArray(value) ? [value] : value
    for (const container of containersIn(result)) this.#budget.chargeEmptySlots(container)
    if (isObject(result)) this.#noteOrigins(result, 'json')
    return result
  }

  #fromFile(file: Leaf, shape: Shape, mayWrap: boolean): unknown {
    const isUnplaced = shape.takes & (Takes.Opaque | Takes.AsSent) || (isFilePlace(shape) && shape.objects.length > 0)
    if (isUnplaced && (shape.takes & Takes.AsSent || isJsonFile(file))) this.unplacedFiles.push(file as Blob)
    if (isUnplaced || isFilePlace(shape) || !takesStructure(shape)) return file
    if (mayWrap && shape.lists.length > 0) return this.#wrap(file, shape.lists)
    // A schema would take the file for an object whose members are all missing, and might fill in their defaults.
    return this.#refuse('Expected fields or JSON, not a file')
  }

  /** Notes an issue, and gives what the schema gets in place of the value while it looks for others. */
  #refuse(message: string): string {
    if (this.issues.length < MOST_ISSUES) this.issues.push({ path: [...this.#path], message })
    return ''
  }

  /** What `nest` would make of a branch. */
  #asSent(branch: Branch<Leaf>): unknown {
    this.hasUncounted = true
    const value = this.#tree.toValue(branch)
    for (const container of containersIn(value) as Record<string, unknown>[]) {
      this.#budget.chargeEmptySlots(container)
      for (const [name, member] of this.#hasAttachments ? Object.entries(container) : []) {
        if (member instanceof JsonPart) container[name] = member.sent
        if (isJsonFile(container[name])) this.unplacedFiles.push(container[name])
      }
    }
    return value
  }

  /** Converts in place, because the branch's object has its keys already and is safe from huge indices. */
  #toObject(members: Record<string, unknown>, object: ObjectShape): object {
    for (const name in members) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this spelling free in a for-in loop, and not hasOwn.
      if (!Object.prototype.hasOwnProperty.call(members, name)) continue
      const child = members[name] as Child
      const value = this.#convertAt(name, child, memberShape(object, name))
      if (value === undefined) delete members[name]
      else if (value !== child) members[name] = value
    }
    return fillObject(members, object, this.#budget)
  }

  /** Gaps between indices close, except in a tuple. A blank keeps its place, so that parallel lists stay in step. */
  #toList(branch: Branch<Leaf>, lists: ListShape[]): unknown[] {
    const list = mergeLists(lists)
    const { prefix, rest } = list
    const children = branch.toItems()
    const indices = branch.indices === branch.length ? undefined : branch.usedIndices()
    const items: unknown[] = prefix.map(() => undefined)
    const origins = indices && prefix.map((_, place) => place)
    for (let at = 0; at < children.length; at++) {
      const index = indices ? indices[at] : at
      const place = index < prefix.length ? index : items.length
      items[place] = this.#convertAt(place, children[at], index < prefix.length ? prefix[index] : rest)
      if (origins) origins[place] = index
    }
    if (prefix.length > 0) fillTuple(items, list, this.#budget)
    const shortest = Math.min(list.minItems, prefix.length)
    while (items.length > shortest && items.at(-1) === undefined) items.pop()
    if (origins) this.#noteOrigins(items, origins)
    return items
  }

  #wrap(child: Child, lists: ListShape[]): unknown[] {
    const { prefix, rest } = mergeLists(lists)
    const items = [this.#convertAt(0, child, prefix[0] ?? rest, false)]
    this.#noteOrigins(items, 'whole')
    return items
  }

  #noteOrigins(list: object, origins: Origins): void {
    this.#origins ??= new Map()
    this.#origins.set(list, origins)
  }
}

function isJsonFile(value: unknown): value is Blob {
  return isBlob(value) && isJsonType(value.type)
}
