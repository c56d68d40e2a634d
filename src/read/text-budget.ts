import { utf8Length } from '#platform'
import type { Rule } from '../core/check-options.js'
import { FormError } from '../core/errors.js'
import { type Limits, limitsRule, MiB } from '../core/limits.js'

/** The limits of a reader that keeps only some of a large body. */
export interface KeepingLimits extends Limits {
  /** Bytes of keys and text values that are kept: by `receive` in all, by `rows` in one row or in `rest`. Default: 32 MiB. */
  textBytes?: number | undefined
}

export const KEEPING_LIMITS: Rule = limitsRule('textBytes')

const USUAL_BYTES = 32 * MiB

/** Bounds the text that is kept of a body which may be far larger. It counts as UTF-8. */
export class TextBudget {
  readonly #subject: string
  readonly #mostBytes: number
  readonly #mostFields: number
  #fields = 0
  #bytes = 0
  /** Text is measured only once it might be too much, which it seldom is. */
  #unmeasured: string[] = []
  #unmeasuredLength = 0

  /** Raising the bytes raises the `fields` in proportion. */
  constructor(subject: string, limits: KeepingLimits | undefined, fields: number) {
    this.#subject = subject
    this.#mostBytes = limits?.textBytes ?? USUAL_BYTES
    this.#mostFields = Math.floor(fields * Math.max(1, this.#mostBytes / USUAL_BYTES))
  }

  admit(key: string, value: string): void {
    const option = 'limits.textBytes'
    if (++this.#fields > this.#mostFields) {
      throw new FormError('ERR_FORM_TOO_MANY_FIELDS', `${this.#subject} has more fields than ${this.#mostFields}`, {
        option,
      })
    }
    this.#unmeasured.push(key, value)
    this.#unmeasuredLength += key.length + value.length
    if (this.#bytes + 3 * this.#unmeasuredLength <= this.#mostBytes) return
    for (const text of this.#unmeasured.splice(0)) this.#bytes += utf8Length(text)
    this.#unmeasuredLength = 0
    if (this.#bytes <= this.#mostBytes) return
    throw new FormError('ERR_FORM_BODY_TOO_LARGE', `${this.#subject} is larger than ${this.#mostBytes} bytes`, {
      option,
    })
  }

  reset(): void {
    this.#fields = this.#bytes = this.#unmeasuredLength = 0
    this.#unmeasured = []
  }
}
