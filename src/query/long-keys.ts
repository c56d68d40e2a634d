import { FormError } from '../core/errors.js'

/** V8 hashes a longer string by its length alone, so many such properties take quadratic time to add. */
const LONGEST_HASHED = 16_383
const MOST = 100

/** Refuses to make an object of more very long keys than V8 can hold in reasonable time. */
export class LongKeys {
  #count = 0

  admit(key: string): string {
    if (key.length <= LONGEST_HASHED || ++this.#count <= MOST) return key
    const message = `An object cannot hold more than ${MOST} keys of over ${LONGEST_HASHED} characters`
    throw new FormError('ERR_FORM_KEY_TOO_LARGE', message)
  }
}
