import type { Handlers, Run } from '../format/tokenizer.js'
import { Mark } from '../urlencoded/marks.js'
import { allocateIntegers } from './integers.js'

// A span packs where a field starts, where its key ends and where it ends in a run, ten bits each.
const BITS = 10
const MASK = (1 << BITS) - 1
/** In place of a span: the text is the key, and the text after it is the value. */
const WHOLE = -1
const REMOVED = -2

const NO_FIELDS = new Int32Array(0)
const MOST_KEPT = 32 * 1024

/**
 * Fields in the order they came. Most stay as places in the tokenizer's runs of text and become strings only
 * when they are read, because making and keeping two strings a field costs more than parsing does.
 * A value may also be of one `Other` kind than text.
 */
export class FieldList<Other = never> implements Handlers {
  /** The number of fields, including those that were removed. */
  length = 0
  /** The runs of text. A field that is not in a run has two entries here, its key and its value. */
  #texts: unknown[] = []
  /** Two numbers a field: which text it is in, and its span. */
  #places: Int32Array = NO_FIELDS
  /** The fields that came as JSON parts. */
  #json: Set<number> | undefined

  field(key: string, value: string | Other): void {
    this.#reserve(1)
    const texts = this.#texts
    const textNumber = texts.length
    texts[textNumber] = key
    texts[textNumber + 1] = value
    this.#place(this.length++, textNumber, WHOLE)
  }

  /** Adds a text that its sender labelled as JSON. Only a schema treats it differently. */
  jsonField(key: string, value: string): void {
    this.#json ??= new Set()
    this.#json.add(this.length)
    this.field(key, value)
  }

  isJson(field: number): boolean {
    return this.#json?.has(field) === true
  }

  run({ text, marks, from, to, origin }: Run): number {
    this.#reserve((to - from) / Mark.Row)
    const textNumber = this.#texts.push(text) - 1
    const before = this.length
    for (let at = from, start = 0; at < to; at += Mark.Row) {
      const end = marks[at + 1] - origin
      if (end > start) {
        this.#place(this.length++, textNumber, start | ((marks[at] - origin) << BITS) | (end << (2 * BITS)))
      }
      start = end + 1
    }
    return this.length - before
  }

  key(field: number): string {
    const text = this.#text(field)
    const span = this.#places[2 * field + 1]
    return span === WHOLE ? text : text.slice(span & MASK, (span >> BITS) & MASK)
  }

  value(field: number): string | Other {
    const span = this.#places[2 * field + 1]
    if (span === WHOLE) return this.#texts[this.#places[2 * field] + 1] as string | Other
    return this.#text(field).slice(((span >> BITS) & MASK) + 1, span >> (2 * BITS))
  }

  /** The first field with this key, or `length`. It is for a list from which nothing has been removed. */
  search(key: string): number {
    let field = 0
    while (field < this.length && !this.hasKey(field, key)) field++
    return field
  }

  hasKey(field: number, key: string): boolean {
    const text = this.#text(field)
    const span = this.#places[2 * field + 1]
    if (span === WHOLE) return text === key
    const start = span & MASK
    if (((span >> BITS) & MASK) - start !== key.length) return false
    for (let at = key.length - 1; at >= 0; at--) if (text.charCodeAt(start + at) !== key.charCodeAt(at)) return false
    return true
  }

  hashKey(field: number, seed: number): number {
    const text = this.#text(field)
    const span = this.#places[2 * field + 1]
    return hash(text, span === WHOLE ? 0 : span & MASK, span === WHOLE ? text.length : (span >> BITS) & MASK, seed)
  }

  replace(field: number, key: string, value: string): void {
    const textNumber = this.#places[2 * field + 1] === WHOLE ? this.#places[2 * field] : this.#texts.length
    this.#json?.delete(field)
    this.#texts[textNumber] = key
    this.#texts[textNumber + 1] = value
    this.#place(field, textNumber, WHOLE)
  }

  remove(field: number): void {
    const textNumber = this.#places[2 * field]
    if (this.#places[2 * field + 1] === WHOLE) this.#texts[textNumber] = this.#texts[textNumber + 1] = ''
    this.#places[2 * field + 1] = REMOVED
  }

  isRemoved(field: number): boolean {
    return this.#places[2 * field + 1] === REMOVED
  }

  /** Empties the list. Its array of places is kept for the next use, unless it is large. */
  clear(): void {
    this.length = 0
    this.#texts = []
    this.#json = undefined
    if (this.#places.length > MOST_KEPT) this.#places = NO_FIELDS
  }

  /** A copy without the removed fields. */
  compacted(): FieldList<Other> {
    const list = new FieldList<Other>()
    for (let field = 0; field < this.length; field++) {
      if (this.isRemoved(field)) continue
      if (this.isJson(field)) list.jsonField(this.key(field), this.value(field) as string)
      else list.field(this.key(field), this.value(field))
    }
    return list
  }

  /** The position in the compacted copy that corresponds to a position in this list. */
  placeWhenCompacted(place: number): number {
    let kept = 0
    for (let field = 0; field < place; field++) if (!this.isRemoved(field)) kept++
    return kept
  }

  #text(field: number): string {
    return this.#texts[this.#places[2 * field]] as string
  }

  #place(field: number, textNumber: number, span: number): void {
    this.#places[2 * field] = textNumber
    this.#places[2 * field + 1] = span
  }

  #reserve(fields: number): void {
    const old = this.#places
    if (2 * (this.length + fields) <= old.length) return
    this.#places = allocateIntegers(2 * (2 * this.length + fields))
    if (this.length > 0) this.#places.set(old)
  }
}

export function hash(text: string, from: number, to: number, seed: number): number {
  let state = seed
  for (let at = from; at < to; at++) {
    state = Math.imul(state ^ text.charCodeAt(at), 0x9e3779b1)
    state ^= state >>> 15
  }
  return state
}
