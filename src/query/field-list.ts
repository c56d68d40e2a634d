import type { Handlers } from '../tokenizer/machine.js'

// A span packs three offsets into a run of text, ten bits each, into one small integer.
const BITS = 10
const MASK = (1 << BITS) - 1

const REMOVED = -1

/**
 * Fields in the order they came. Most stay as places in the tokenizer's runs of text and become strings only
 * when they are read, because making and keeping two strings a field costs more than parsing does.
 */
export class FieldList implements Handlers {
  /** Two slots a field: a run of text and a span in it, a key and a value, or nothing and `REMOVED`. */
  readonly #slots: (string | number)[] = []

  /** Removed fields count too. */
  get length(): number {
    return this.#slots.length >> 1
  }

  field(key: string, value: string): void {
    this.#slots.push(key, value)
  }

  span(text: string, start: number, keyEnd: number, end: number): void {
    this.#slots.push(text, start | (keyEnd << BITS) | (end << (2 * BITS)))
  }

  key(field: number): string {
    const text = this.#slots[2 * field] as string
    const span = this.#slots[2 * field + 1]
    return typeof span === 'string' ? text : text.slice(span & MASK, (span >> BITS) & MASK)
  }

  value(field: number): string {
    const text = this.#slots[2 * field] as string
    const span = this.#slots[2 * field + 1]
    return typeof span === 'string' ? span : text.slice(((span >> BITS) & MASK) + 1, span >> (2 * BITS))
  }

  /** A removed field has the empty key. */
  hasKey(field: number, key: string): boolean {
    const span = this.#slots[2 * field + 1]
    if (typeof span === 'number' && ((span >> BITS) & MASK) - (span & MASK) !== key.length) return false
    return this.key(field) === key
  }

  hashKey(field: number, seed: number): number {
    const text = this.#slots[2 * field] as string
    const span = this.#slots[2 * field + 1]
    if (typeof span === 'string') return hash(text, 0, text.length, seed)
    return hash(text, span & MASK, (span >> BITS) & MASK, seed)
  }

  replace(field: number, key: string, value: string): void {
    this.#slots[2 * field] = key
    this.#slots[2 * field + 1] = value
  }

  remove(field: number): void {
    this.#slots[2 * field] = ''
    this.#slots[2 * field + 1] = REMOVED
  }

  isRemoved(field: number): boolean {
    return this.#slots[2 * field + 1] === REMOVED
  }

  /** A copy without the removed fields. */
  compacted(): FieldList {
    const list = new FieldList()
    for (let field = 0; field < this.length; field++) {
      if (!this.isRemoved(field)) list.#slots.push(this.#slots[2 * field], this.#slots[2 * field + 1])
    }
    return list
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
