import { allocate } from '#platform'

// Shared numbers are const enums, which compile to literals. V8 reloads an exported constant at every use.
export const enum Byte {
  Tab = 0x09,
  LineFeed = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  Percent = 0x25,
  Ampersand = 0x26,
  Plus = 0x2b,
  Hyphen = 0x2d,
  Equals = 0x3d,
}

/** A piece of a body. */
export type Chunk = Uint8Array | string

/** How much of a chunk is parsed at a time. It is also about the most that waits in memory for a slow consumer. */
export const SLICE_BYTES: number = 64 * 1024

export const NO_BYTES: Uint8Array = new Uint8Array(0)
export const utf8Encoder: InstanceType<typeof TextEncoder> = new TextEncoder()

/** Any kind of binary data as a view of its bytes, or `undefined` if `value` is something else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  // Not instanceof, which fails for a buffer from another realm, such as a frame or a test runner's sandbox.
  return /^(shared)?arraybuffer$/.test(kindOf(value)) ? new Uint8Array(value as ArrayBuffer) : undefined
}

export function asChunk(value: unknown): Chunk {
  const chunk = typeof value === 'string' ? value : asBytes(value)
  if (chunk === undefined) throw new TypeError(`Expected bytes or a string, but got ${kindOf(value)}`)
  return chunk
}

export function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value
  return Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase()
}

export function sliceChunk(chunk: Chunk, from: number, to: number): Chunk {
  if (from === 0 && to >= chunk.length) return chunk
  return typeof chunk === 'string' ? chunk.slice(from, to) : chunk.subarray(from, to)
}

/** A copy, since a substring keeps the whole text around it alive. */
export function detached(text: string): string {
  return ` ${text}`.slice(1)
}

/** Whether the text stops in the middle of a surrogate pair. */
export function endsInHighSurrogate(text: string): boolean {
  return text.length > 0 && (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800
}

/** A block larger than this is not kept by a buffer that is empty. */
const SMALL_BLOCK = 2 * SLICE_BYTES

/** The last large block that a buffer gave up. Using it again makes a value of 200 KB nearly twice as fast. */
let spareBlock: WeakRef<Uint8Array> | undefined

function blockFor(length: number): Uint8Array {
  const spare = length > SMALL_BLOCK / 16 ? spareBlock?.deref() : undefined
  if (spare === undefined || spare.length < length) return allocate(Math.max(256, 2 * length))
  spareBlock = undefined
  return spare
}

/** Bytes gathered in one block, so that memory follows their number and not the number of pieces. */
export class ByteBuffer {
  length = 0
  #block: Uint8Array = NO_BYTES

  append(bytes: Uint8Array): void {
    const length = this.length + bytes.length
    if (length > this.#block.length) {
      const larger = blockFor(length)
      if (this.length > 0) larger.set(this.view())
      this.#block = larger
    }
    this.#block.set(bytes, this.length)
    this.length = length
  }

  /** The bytes, which last until the buffer changes. */
  view(): Uint8Array {
    return new Uint8Array(this.#block.buffer, this.#block.byteOffset, this.length)
  }

  /** Removes bytes from the front, and keeps the block. */
  drop(count: number): void {
    if (count > 0 && count < this.length) this.#block.copyWithin(0, count, this.length)
    this.length -= count
  }

  clear(): void {
    this.length = 0
    if (this.#block.length <= SMALL_BLOCK) return
    spareBlock = new WeakRef(this.#block)
    this.#block = NO_BYTES
  }
}
