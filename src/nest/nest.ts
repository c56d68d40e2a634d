import { COUNT, checkOptions, isObject, oneOf, type Rules } from '../core/check-options.js'
import { FormError, quote } from '../core/errors.js'
import { LongKeys } from '../query/long-keys.js'
import { QueryMap } from '../query/query-map.js'
import { Branch, type NestedObject, type Twig, toSlot } from './branch.js'
import { isLastSegment, splitKey } from './split-key.js'

/** Options of {@link nest}. */
export interface NestOptions {
  /**
   * `'auto'` makes an array where the indices are exactly 0 to n-1, and otherwise keeps them as keys.
   * `'compact'` always makes an array, and `'keys'` never does. Default: `'auto'`.
   */
  indices?: 'auto' | 'compact' | 'keys' | undefined
  /** The most pairs of brackets in one key. Default: 32. */
  depth?: number | undefined
  /** The most objects and arrays, the outermost apart. Default: 1,000,000. */
  containers?: number | undefined
}

type Pair = readonly [string, string] | readonly string[] | { key: string; value: string }

const RULES: Rules = { indices: oneOf('auto', 'compact', 'keys'), depth: COUNT, containers: COUNT }

/**
 * Builds objects without a prototype from keys such as `items[0][price]` and `tags[]`. A repeated key gives a
 * list, and so does a key that is used both as a value and as a container.
 */
export function nest(pairs: Iterable<Pair>, options: NestOptions = {}): NestedObject {
  if (!isObject(pairs) || !(Symbol.iterator in pairs)) throw new TypeError('nest takes a QueryMap or other pairs')
  checkOptions(options, RULES)
  const { indices = 'auto', depth = 32, containers = 1_000_000 } = options
  const tree = new Tree(depth, containers)
  if (pairs instanceof QueryMap) pairs.replay(tree)
  else for (const pair of pairs) tree.field(...toPair(pair))
  return tree.finish(indices)
}

function toPair(pair: Pair): [key: string, value: string] {
  const key = 'key' in pair ? pair.key : pair[0]
  const value = 'key' in pair ? pair.value : pair[1]
  if (typeof key !== 'string' || typeof value !== 'string') throw new TypeError('nest takes pairs of strings')
  return [key, value]
}

export function tooDeep(key: string, depth: number): FormError {
  return new FormError('ERR_FORM_TOO_DEEP', `The key ${quote(key)} has more than ${depth} levels`, {
    key,
    option: 'depth',
  })
}

function allowed(segment: string, key: string): string {
  if (segment !== '__proto__') return segment
  throw new FormError('ERR_FORM_FORBIDDEN_KEY', `The key ${quote(key)} names __proto__`, { key })
}

function createObject(): object {
  // Object.create(null) would give a hash table, which is slower to fill and several times as large.
  return Object.setPrototypeOf({}, null)
}

/** What a key's brackets hold. */
class Container extends Branch {
  /** Children of `[]`. They get their indices last, so that they never collide with written ones. */
  appended: Twig[] | undefined
}

/** The values of a key that came more than once, and its container if it has one too. */
class Repeats extends Branch {
  container: Container | undefined
}

class Tree {
  readonly #root = new Container(createObject)
  readonly #appending: Container[] = []
  readonly #longKeys = new LongKeys()
  readonly #depth: number
  readonly #limit: number
  #containers = 0
  /** The last key up to its last `[`, and where that led. The fields of a row come together. */
  #prefix = ''
  #parent: Container | undefined

  constructor(depth: number, limit: number) {
    this.#depth = depth
    this.#limit = limit
  }

  field(key: string, value: string): void {
    const open = this.#prefix.length
    if (this.#parent && isLastSegment(key, open) && key.slice(0, open) === this.#prefix) {
      this.#addChild(this.#parent, allowed(key.slice(open, -1), key), value)
      return
    }
    const path = splitKey(key)
    const last = path.length - 1
    if (last > this.#depth) throw tooDeep(key, this.#depth)
    let parent = this.#root
    let repeatable = last > 0
    for (let level = 0; level < last; level++) {
      parent = this.#containerAt(parent, allowed(path[level], key))
      if (level > 0 && path[level] === '') repeatable = false
    }
    this.#addChild(parent, allowed(path[last], key), value)
    this.#parent = repeatable ? parent : undefined
    this.#prefix = key.slice(0, -1 - path[last].length)
  }

  finish(indices: NestOptions['indices']): NestedObject {
    for (const container of this.#appending) {
      if (indices === 'keys' && container.length > 0) container.keyed = true
      for (const child of container.appended as Twig[]) container.push(child)
    }
    return this.#root.finish((branch) => {
      if (indices === 'keys') return !(branch instanceof Container) || branch.appended !== undefined
      return indices === 'compact' || branch.indices === branch.length
    })
  }

  #containerAt(parent: Container, segment: string): Container {
    const held = parent.get(toSlot(segment))
    if (held instanceof Container) return held
    if (held instanceof Repeats && held.container) return held.container
    const container = this.#count(new Container(createObject))
    this.#addChild(parent, segment, container)
    return container
  }

  #addChild(parent: Container, segment: string, child: Twig): void {
    if (segment === '' && parent !== this.#root) {
      if (!parent.appended) this.#appending.push(parent)
      parent.appended ??= []
      parent.appended.push(child)
      return
    }
    const slot = toSlot(segment)
    const held = parent.get(slot)
    if (held === undefined) {
      this.#longKeys.admit(segment)
      parent.set(slot, child)
      return
    }
    const repeats = held instanceof Repeats ? held : this.#count(new Repeats(createObject))
    for (const twig of repeats === held ? [child] : [held, child]) {
      repeats.push(twig)
      if (twig instanceof Container) repeats.container = twig
    }
    parent.set(slot, repeats)
  }

  #count<Kind extends Branch>(branch: Kind): Kind {
    if (++this.#containers <= this.#limit) return branch
    const message = `The keys make more than ${this.#limit} objects and arrays`
    throw new FormError('ERR_FORM_TOO_MANY_FIELDS', message, { option: 'containers' })
  }
}
