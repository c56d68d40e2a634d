import { eachField } from '../core/each-field.js'
import { encode } from '../urlencoded/encode.js'
import { FieldList } from './field-list.js'
import { Found, KeyIndex } from './key-index.js'
import { type FormRecord, RecordBuilder } from './record.js'

type Text = string | number | bigint | boolean

/** What a {@link QueryMap} can start from: pairs, or a record in which an array repeats its key. */
type QueryMapInit =
  | Iterable<readonly [string, Text] | readonly string[] | { key: string; value: Text }>
  | Readonly<Record<string, Text | readonly Text[] | undefined>>

/** Maps each key to its list of values, and remembers the order in which keys first came. */
export class QueryMap implements Iterable<[string, string]> {
  #list: FieldList
  #lazyIndex: KeyIndex | undefined
  /** How many fields lookups have looked at without the index. */
  #searched = 0

  constructor(init?: QueryMapInit)
  /** @internal */
  constructor(list: FieldList)
  constructor(init: QueryMapInit | FieldList = new FieldList()) {
    if (init instanceof FieldList) this.#list = init
    else {
      this.#list = new FieldList()
      eachField(init, false, (key, value) => this.append(key, value as Text))
    }
  }

  /** The number of distinct keys. */
  get size(): number {
    return this.#index().size
  }

  /** The key's first value, or `undefined`. */
  get(key: string): string | undefined {
    const first = this.#find(String(key))
    return first === Found.None ? undefined : this.#list.value(first)
  }

  /** All the key's values, in a new array. */
  getAll(key: string): string[] {
    const index = this.#index()
    return this.#valuesFrom(index, index.find(String(key)))
  }

  /** Whether the key is there, even with an empty value. */
  has(key: string): boolean {
    return this.#find(String(key)) !== Found.None
  }

  /** Adds a value after the key's others. */
  append(key: string, value: Text): void {
    if (this.#lazyIndex && this.#lazyIndex.removed > this.#list.length / 2) this.#compact()
    this.#list.field(toText(key), toText(value))
  }

  /** Replaces all the key's values with this one. The key keeps its place. */
  set(key: string, value: Text): void {
    const index = this.#index()
    const first = index.find(toText(key))
    if (first === Found.None) this.append(key, value)
    else {
      this.#list.replace(first, toText(key), toText(value))
      index.removeRepeats(first)
    }
  }

  /** Removes the key, and says whether it was there. */
  delete(key: string): boolean {
    const index = this.#index()
    const first = index.find(String(key))
    if (first !== Found.None) index.removeKey(first)
    return first !== Found.None
  }

  /** Keeps only these keys, in the map's own order. */
  retain(keys: Iterable<string>): void {
    if (typeof keys === 'string') throw new TypeError('retain takes a list of keys, not one string')
    const kept = new Set(Array.from(keys, (key) => this.#index().find(String(key))))
    const index = this.#index()
    for (let first = index.firstFrom(0); first !== Found.None; first = index.firstFrom(first + 1)) {
      if (!kept.has(first)) index.removeKey(first)
    }
    this.#compact()
  }

  /** The distinct keys, in order. */
  *keys(): IterableIterator<string> {
    const list = this.#list
    const index = this.#index()
    for (let first = index.firstFrom(0); first !== Found.None; first = index.firstFrom(first + 1)) yield list.key(first)
  }

  /** `[key, value]` pairs, grouped by key: `a=1&b=2&a=3` gives a, a, b. */
  [Symbol.iterator](): IterableIterator<[string, string]> {
    return new Pairs(this.#list, this.#index())
  }

  /** The encoded text, as `encode` writes it. */
  toString(): string {
    return encode(this)
  }

  /** A record without a prototype. A key that came more than once has an array. */
  toObject(): FormRecord {
    const builder = new RecordBuilder(null)
    this.replay(builder)
    return builder.record
  }

  /** @internal Gives the fields in the order they came, which needs no index. */
  replay(handlers: { field(key: string, value: string): void }): void {
    const list = this.#list
    for (let field = 0; field < list.length; field++) {
      if (!list.isRemoved(field)) handlers.field(list.key(field), list.value(field))
    }
  }

  /** The same as `toObject`, for `JSON.stringify`. */
  toJSON(): FormRecord {
    return this.toObject()
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](
    _depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ): string {
    return `Query${inspect(new Map(Array.from(this.keys(), (key) => [key, this.getAll(key)])), options)}`
  }

  #index(): KeyIndex {
    this.#lazyIndex ??= new KeyIndex(this.#list)
    this.#lazyIndex.update()
    return this.#lazyIndex
  }

  /** Searches field by field until that has cost about as much as building the index would. */
  #find(key: string): number {
    const list = this.#list
    if (this.#lazyIndex || this.#searched > list.length + 100) return this.#index().find(key)
    let field = 0
    while (field < list.length && !list.hasKey(field, key)) field++
    this.#searched += field
    return field < list.length ? field : Found.None
  }

  #valuesFrom(index: KeyIndex, first: number): string[] {
    const values: string[] = []
    for (let field = first; field !== Found.None; field = index.next(field)) values.push(this.#list.value(field))
    return values
  }

  /** Makes a new list, so that an iterator under way keeps its place in the old one. */
  #compact(): void {
    this.#list = this.#list.compacted()
    this.#lazyIndex = undefined
  }
}

function toText(value: Text): string {
  if (typeof value === 'object' || value === undefined) throw new TypeError('A QueryMap holds only text')
  return String(value)
}

/** Written out, because V8 can inline this into a loop, and a generator it cannot. */
class Pairs implements IterableIterator<[string, string]> {
  readonly #list: FieldList
  readonly #index: KeyIndex
  #first = Found.None
  #field = Found.None
  #key = ''

  constructor(list: FieldList, index: KeyIndex) {
    this.#list = list
    this.#index = index
  }

  next(): IteratorResult<[string, string]> {
    let field = this.#field === Found.None ? Found.None : this.#index.next(this.#field)
    if (field === Found.None || this.#list.isRemoved(field)) {
      field = this.#index.firstFrom(this.#first + 1)
      if (field !== Found.None) {
        this.#first = field
        this.#key = this.#list.key(field)
      }
    }
    this.#field = field
    const done = field === Found.None
    return { value: done ? undefined : [this.#key, this.#list.value(field)], done } as IteratorResult<[string, string]>
  }

  [Symbol.iterator](): this {
    return this
  }
}
