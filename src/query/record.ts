import type { Handlers } from '../format/tokenizer.js'
import { LongKeys } from './long-keys.js'

export type FormRecord = Record<string, string | string[]>

/** Gathers fields in a record, where a key that comes more than once has an array. */
export class RecordBuilder implements Handlers {
  readonly record: FormRecord
  readonly #longKeys = new LongKeys()

  /** The prototype must have no properties, not even inherited ones. */
  constructor(prototype: object | null) {
    this.record = Object.create(prototype)
  }

  field(key: string, value: string): void {
    const held = this.record[key]
    if (held === undefined) this.record[this.#longKeys.admit(key)] = value
    else if (typeof held === 'string') this.record[key] = [held, value]
    else held.push(value)
  }
}
