import { type FieldList, hash } from './field-list.js'
import { allocateIntegers } from './integers.js'

export const enum Found {
  None = -1,
}

// Each field has one row of links.
/** The next field with the same key. */
const NEXT = 0
/** In the first field of a key, the last one; in the others, `Found.None`. */
const LAST = 1
const HASH = 2
const ROW = 3

const EMPTY = 0
/** The slot of a removed key: a search goes on past it, and a new key may take it. */
const VACATED = -1

let secret: number | undefined

/** It is random, so that a sender cannot choose keys that collide. Drawing it loads Web Crypto, so that is put off. */
function seed(): number {
  secret ??= crypto.getRandomValues(new Int32Array(1))[0]
  return secret
}

/** A hash index over a {@link FieldList}, in typed arrays, where the garbage collector has nothing to do. */
export class KeyIndex {
  /** Distinct keys. */
  size = 0
  /** How many of the list's fields have been removed. */
  removed = 0
  readonly list: FieldList
  /** The index that replaced this one when its list was compacted. Running loops move on to it. */
  successor: KeyIndex | undefined
  /** Open addressing. A slot holds one more than the first field of a key, or is `EMPTY` or `VACATED`. */
  #table: Int32Array
  #links: Int32Array
  #indexed = 0
  /** No key starts before this field, so that taking keys off the front does not search ever further. */
  #lowest = 0

  constructor(list: FieldList) {
    this.list = list
    this.#table = allocateTable(list.length)
    this.#links = allocateIntegers(list.length * ROW)
  }

  /** Takes in the fields that were added to the list since the last call, up to `end`. Returns how many it has. */
  update(end: number = this.list.length): number {
    if (end > this.#indexed) this.#addFields(Math.min(end, this.list.length))
    return this.#indexed
  }

  #addFields(length: number): void {
    const list = this.list
    if (length * ROW > this.#links.length) this.#grow(length)
    const links = this.#links
    const start = seed()
    // Hashing first leaves a loop so short that the processor overlaps its cache misses.
    for (let field = this.#indexed; field < length; field++) links[field * ROW + HASH] = list.hashKey(field, start)
    for (let field = this.#indexed; field < length; field++) {
      const slot = this.#slot(links[field * ROW + HASH], field)
      const first = this.#table[slot] - 1
      links[field * ROW + NEXT] = Found.None
      if (first < 0) {
        this.#table[slot] = field + 1
        links[field * ROW + LAST] = field
        this.size++
      } else {
        links[field * ROW + LAST] = Found.None
        links[links[first * ROW + LAST] * ROW + NEXT] = field
        links[first * ROW + LAST] = field
      }
    }
    this.#indexed = length
  }

  /** The first field with this key, or `Found.None`. */
  find(key: string): number {
    return Math.max(Found.None, this.#table[this.#slot(hash(key, 0, key.length, seed()), key)] - 1)
  }

  /** The next field with the same key, or `Found.None`. */
  next(field: number): number {
    return this.#links[field * ROW + NEXT]
  }

  /** The values of a field and of the later ones with its key. */
  valuesFrom(first: number): string[] {
    const values: string[] = []
    for (let field = first; field !== Found.None; field = this.next(field)) values.push(this.list.value(field))
    return values
  }

  /** The first field, from `field` on, that is the first of its key, or `Found.None`. */
  firstFrom(field: number): number {
    for (let at = Math.max(field, this.#lowest); at < this.#indexed; at++) {
      if (this.#links[at * ROW + LAST] !== Found.None) return at
    }
    return Found.None
  }

  /** Removes the fields of a key but its `first`. */
  removeRepeats(first: number): void {
    while (this.next(first) !== Found.None) this.#removeNext(first)
    this.#links[first * ROW + LAST] = first
  }

  removeKey(first: number): void {
    this.#table[this.#slot(this.#links[first * ROW + HASH], first)] = VACATED
    this.removeRepeats(first)
    this.list.remove(first)
    this.#links[first * ROW + LAST] = Found.None
    this.removed++
    this.size--
    while (this.#lowest < this.#indexed && this.#links[this.#lowest * ROW + LAST] === Found.None) this.#lowest++
  }

  /** Removes a value wherever a key has it, and says whether it did. A key with other values keeps its place. */
  removeValue(first: number, value: string): boolean {
    const { list, removed } = this
    const links = this.#links
    let last = first
    for (let field = this.next(first); field !== Found.None; field = this.next(field)) {
      if (list.value(field) === value) this.#removeNext(last)
      else last = field
    }
    if (list.value(first) === value) {
      const second = this.next(first)
      if (second === Found.None) {
        this.removeKey(first)
        return true
      }
      list.replace(first, list.key(first), list.value(second))
      this.#removeNext(first)
      if (last === second) last = first
    }
    links[first * ROW + LAST] = last
    return this.removed > removed
  }

  /** An index over a copy of the list that lacks the removed fields. */
  compacted(): KeyIndex {
    this.successor = new KeyIndex(this.list.compacted())
    return this.successor
  }

  #removeNext(previous: number): void {
    const field = this.next(previous)
    this.#links[previous * ROW + NEXT] = this.next(field)
    this.list.remove(field)
    this.removed++
  }

  /** The slot that holds a key, or the empty one where it belongs. The key may be given as a field's number. */
  #slot(keyHash: number, key: string | number): number {
    const table = this.#table
    const links = this.#links
    const mask = table.length - 1
    let vacated = Found.None
    for (let slot = keyHash & mask; ; slot = (slot + 1) & mask) {
      if (table[slot] === EMPTY) return vacated === Found.None ? slot : vacated
      const first = table[slot] - 1
      if (table[slot] === VACATED) vacated = slot
      else if (links[first * ROW + HASH] === keyHash) {
        if (this.list.hasKey(first, typeof key === 'string' ? key : this.list.key(key))) return slot
      }
    }
  }

  #grow(length: number): void {
    const old = this.#links
    this.#table = allocateTable(2 * length)
    this.#links = allocateIntegers(2 * length * ROW)
    this.#links.set(old)
    for (let first = this.firstFrom(0); first !== Found.None; first = this.firstFrom(first + 1)) {
      this.#table[this.#slot(old[first * ROW + HASH], first)] = first + 1
    }
  }
}

/** Makes a table that stays at least half empty with this many fields. */
function allocateTable(fields: number): Int32Array {
  return allocateIntegers(2 << (32 - Math.clz32(fields)))
}
