import { Cost, type Pacer } from '../../core/pacer.js'
import { Branch, finishOne, type NestedObject, type Slot, type TreeNode, type Unfinished } from '../../nest/branch.js'
import { placeOf } from './keys.js'

class BodyBranch extends Branch {
  /** Whether an index too large for an array was written. */
  far = false
  /** Whether it lists a value and an object that share a key. */
  mixed = false

  constructor(...children: TreeNode[]) {
    super(createObject)
    for (const child of children) this.push(child)
  }
}

function isArray(branch: Branch): boolean {
  return !(branch as BodyBranch).far
}

function createObject(): object {
  return {}
}

/**
 * Builds `req.body` in body-parser's shapes. It differs from `nest` in what happens when keys collide, and in
 * closing the gaps between small indices.
 */
export class BodyTree {
  readonly #root = new BodyBranch()
  readonly #depth: number
  readonly #indexLimit: number

  /** Indices from `indexLimit` up make an object, so that one field cannot ask for a huge array. */
  constructor(depth: number, indexLimit: number) {
    this.#depth = depth
    this.#indexLimit = indexLimit
    this.#root.keyed = true
  }

  add(key: string, values: string | string[]): void {
    if (key === '') return
    const { path, list } = placeOf(key, this.#depth)
    this.#merge(this.#root, path, 0, list && typeof values === 'string' ? [values] : values)
  }

  /** Yields whenever the event loop is due a turn. */
  *finish(pacer: Pacer): Generator<void, NestedObject> {
    const unfinished: Unfinished[] = []
    const body = this.#root.open(isArray, unfinished)
    while (unfinished.length > 0) {
      pacer.spend(Cost.Property * finishOne(isArray, unfinished))
      if (pacer.isDue) yield
    }
    return body as NestedObject
  }

  /** Adds `leaf` under the rest of the path, from `level` on, to the node `held`. Returns the node that replaces it. */
  #merge(held: TreeNode | undefined, path: Slot[], level: number, leaf: string | string[]): TreeNode {
    const atLeaf = level === path.length
    if (atLeaf && typeof leaf === 'string') return held === undefined ? leaf : withValue(held, leaf)

    const slot = atLeaf ? 0 : path[level]
    if (typeof held === 'string' && typeof slot === 'string') {
      return mixed(held, this.#merge(undefined, path, level, leaf))
    }
    const container =
      held === undefined ? new BodyBranch() : typeof held === 'string' ? new BodyBranch(held) : (held as BodyBranch)
    const far = typeof slot === 'number' && slot >= this.#indexLimit
    // A value that was there first takes index 0, and moves the others up.
    const shift = typeof held === 'string' && !far ? 1 : 0
    container.far ||= far
    container.keyed ||= far && container.mixed

    if (atLeaf && held === undefined) container.pushAll(leaf as string[])
    else if (atLeaf) {
      for (const [index, value] of [...leaf].entries()) this.#place(container, index + shift, path, level, value)
    } else if (slot === '__proto__') container.keyed = true
    else this.#place(container, typeof slot === 'number' ? slot + shift : slot, path, level + 1, leaf)
    return container
  }

  #place(container: BodyBranch, slot: Slot, path: Slot[], level: number, leaf: string | string[]): void {
    const held = container.get(slot)
    const isValue = level === path.length && typeof leaf === 'string'
    // In a list only containers merge. A value whose index is taken goes to the end.
    if (held !== undefined && !container.keyed && (isValue || typeof held === 'string')) {
      container.push(this.#merge(undefined, path, level, leaf))
    } else {
      const merged = this.#merge(held, path, level, leaf)
      if (merged !== held) container.set(slot, merged)
    }
  }
}

function withValue(held: TreeNode, value: string): TreeNode {
  if (typeof held === 'string') return new BodyBranch(held, value)
  const container = held as BodyBranch
  if (container.keyed && !container.far && !container.mixed) return mixed(container, value)
  container.push(value)
  return container
}

function mixed(first: TreeNode, second: TreeNode): BodyBranch {
  const container = new BodyBranch(first, second)
  container.mixed = true
  return container
}
