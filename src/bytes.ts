import { allocate } from '#platform'

/** A piece of a body. */
export type Chunk = Uint8Array | string

export const NO_BYTES: Uint8Array = new Uint8Array(0)
export const utf8Encoder: InstanceType<typeof TextEncoder> = new TextEncoder()

/** Any kind of binary data as a view of its bytes, or `undefined` if `value` is something else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined
}

export function asChunk(value: unknown): Chunk {
  const chunk = typeof value === 'string' ? value : asBytes(value)
  if (chunk === undefined) throw new TypeError(`Expected bytes or a string, but got ${kindOf(value)}`)
  return chunk
}

export function kindOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
}

export function sliceChunk(chunk: Chunk, from: number, to: number): Chunk {
  if (from === 0 && to >= chunk.length) return chunk
  return typeof chunk === 'string' ? chunk.slice(from, to) : chunk.subarray(from, to)
}

/** Whether the text stops in the middle of a surrogate pair. */
export function endsInHighSurrogate(text: string): boolean {
  return text.length > 0 && (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800
}

/** Bytes gathered in one block, so that memory follows their number and not the number of pieces. */
export class ByteBuffer {
  length = 0
  #block: Uint8Array = NO_BYTES

  append(bytes: Uint8Array): void {
    const length = this.length + bytes.length
    if (length > this.#block.length) {
      const larger = allocate(Math.max(256, 2 * length))
      if (this.length > 0) larger.set(this.#block.subarray(0, this.length))
      this.#block = larger
    }
    this.#block.set(bytes, this.length)
    this.length = length
  }

  /** Empties the buffer. The bytes returned last until the next `append`. */
  take(): Uint8Array {
    const bytes = new Uint8Array(this.#block.buffer, this.#block.byteOffset, this.length)
    if (this.#block.length > 64 * 1024) this.#block = NO_BYTES
    this.length = 0
    return bytes
  }
}
