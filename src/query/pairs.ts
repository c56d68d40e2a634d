// Loops over a QueryMap, which may change meanwhile.
import { Found, type KeyIndex } from './key-index.js'

/** Steps through the keys that an index had at the start, and still has. */
export class KeyCursor {
  index: KeyIndex
  #from = 0
  /** Keys that are added later start here or beyond. */
  #end: number

  constructor(index: KeyIndex) {
    this.index = index
    this.#end = index.list.length
  }

  /** The first field of the next key, or `Found.None`. */
  advance(): number {
    while (this.index.successor !== undefined) this.#moveTo(this.index.successor)
    this.index.update()
    const first = this.index.firstFrom(this.#from)
    if (first === Found.None || first >= this.#end) return Found.None
    this.#from = first + 1
    return first
  }

  *keys(): IterableIterator<string> {
    for (let first = this.advance(); first !== Found.None; first = this.advance()) yield this.index.list.key(first)
  }

  #moveTo(successor: KeyIndex): void {
    this.#from = this.index.list.placeWhenCompacted(this.#from)
    this.#end = this.index.list.placeWhenCompacted(this.#end)
    this.index = successor
  }
}

const NO_VALUES: readonly string[] = []

/** This is a class and not a generator, because V8 can inline its `next` into a loop. */
export class Pairs implements IterableIterator<[string, string]> {
  readonly #cursor: KeyCursor
  #key = ''
  /** The key's values after its first, and how many of them have been given. */
  #repeats = NO_VALUES
  #given = 0

  constructor(index: KeyIndex) {
    this.#cursor = new KeyCursor(index)
  }

  next(): IteratorResult<[string, string]> {
    const value = this.#given < this.#repeats.length ? this.#repeats[this.#given++] : this.#startKey()
    const done = value === undefined
    return { value: done ? undefined : [this.#key, value], done } as IteratorResult<[string, string]>
  }

  [Symbol.iterator](): this {
    return this
  }

  /** Moves to the next key, and gives its first value. */
  #startKey(): string | undefined {
    const first = this.#cursor.advance()
    if (first === Found.None) return undefined
    const { index } = this.#cursor
    if (index.next(first) !== Found.None) {
      this.#repeats = index.valuesFrom(index.next(first))
      this.#given = 0
    }
    this.#key = index.list.key(first)
    return index.list.value(first)
  }
}
