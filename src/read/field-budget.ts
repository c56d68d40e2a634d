import { utf8Length } from '#platform'
import { FormError } from '../core/errors.js'
import type { FullLimits } from '../core/limits.js'
import { tooLarge, tooManyFields } from '../format/faults.js'

/** Holds fields to limits that no tokenizer has held them to. Their text counts as UTF-8. */
export class FieldBudget {
  readonly #limits: FullLimits
  #fields = 0
  #bytes = 0

  constructor(limits: FullLimits) {
    this.#limits = limits
  }

  admit(key: string, value: string): void {
    const { fields, keyBytes, valueBytes, bodyBytes } = this.#limits
    const keyLength = utf8Length(key)
    const valueLength = utf8Length(value)
    this.#bytes += keyLength + valueLength
    if (++this.#fields > fields) throw tooManyFields(undefined, fields)
    if (keyLength > keyBytes) throw tooLarge(undefined, undefined, keyBytes)
    if (valueLength > valueBytes) throw tooLarge(key, undefined, valueBytes)
    if (this.#bytes <= bodyBytes) return
    const reason = `The fields are larger than ${bodyBytes} bytes`
    throw new FormError('ERR_FORM_BODY_TOO_LARGE', reason, { option: 'limits.bodyBytes' })
  }
}
