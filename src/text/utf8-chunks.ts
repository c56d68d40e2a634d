import { type Chunk, endsInHighSurrogate, NO_BYTES, utf8Encoder } from '../core/bytes.js'

/** Turns chunks into bytes. Strings count as UTF-8, wherever they are cut. */
export class Utf8Chunks {
  /** The first half of a surrogate pair that the last chunk cut short. */
  #surrogate = ''

  write(chunk: Chunk): Uint8Array {
    if (typeof chunk !== 'string') {
      return this.#surrogate === '' || chunk.length === 0 ? chunk : Uint8Array.from([...this.end(), ...chunk])
    }
    const text = this.#surrogate + chunk
    this.#surrogate = endsInHighSurrogate(text) ? text.slice(-1) : ''
    return utf8Encoder.encode(text.slice(0, text.length - this.#surrogate.length))
  }

  end(): Uint8Array {
    const rest = this.#surrogate
    this.#surrogate = ''
    return rest === '' ? NO_BYTES : utf8Encoder.encode(rest)
  }
}
