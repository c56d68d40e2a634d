import { NO_BYTES, utf8Encoder } from '../core/bytes.js'

export const ALPHABET: Uint8Array = utf8Encoder.encode(
  'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/',
)
export const PAD = 0x3d

/** Encodes bytes that may be cut anywhere. */
export class Base64Encoder {
  /** The one or two bytes that do not make a group of three yet. */
  #rest: Uint8Array = NO_BYTES

  write(chunk: Uint8Array, take: (bytes: Uint8Array) => void): void {
    take(this.#encode(chunk))
  }

  #encode(chunk: Uint8Array): Uint8Array {
    const bytes = new Uint8Array(this.#rest.length + chunk.length)
    bytes.set(this.#rest)
    bytes.set(chunk, this.#rest.length)
    const whole = bytes.length - (bytes.length % 3)
    this.#rest = bytes.slice(whole)
    const output = new Uint8Array((whole / 3) * 4)
    for (let read = 0, written = 0; read < whole; read += 3, written += 4) {
      const group = (bytes[read] << 16) | (bytes[read + 1] << 8) | bytes[read + 2]
      output[written] = ALPHABET[group >> 18]
      output[written + 1] = ALPHABET[(group >> 12) & 63]
      output[written + 2] = ALPHABET[(group >> 6) & 63]
      output[written + 3] = ALPHABET[group & 63]
    }
    return output
  }

  end(): Uint8Array {
    const missing = (3 - this.#rest.length) % 3
    return this.#encode(new Uint8Array(missing)).fill(PAD, 4 - missing)
  }
}
