import type { Chunk } from '../core/bytes.js'
import { bodyConsumed } from '../core/errors.js'
import type { HeadersLike } from './headers.js'

/** Bytes or strings: a Node or Web stream, a `Blob`, any iterable of chunks, or one whole chunk. */
export type ByteSource = AsyncIterable<Chunk> | Iterable<Chunk> | ReadableStream<Chunk> | Blob | Uint8Array

/** What an HTTP message says about its body. */
export interface Message {
  readonly headers: HeadersLike
  /** Whether the message itself shows that no body follows. */
  readonly bodyless: boolean
  /** Whether its Content-Encoding has been undone, as fetch does for a response. */
  readonly decompressed?: boolean | undefined
  /** What `setEncoding` was given, if the body comes as text. */
  readonly textEncoding?: string | undefined
}

/** Takes what a source gives: items, and then exactly one ending. */
export interface Receiver {
  /** `false` asks the source to wait for `resume`. Some cannot, so more may come all the same. */
  write(item: unknown): boolean
  /** The items so far are all that there are. With a `fault`, they are not a whole body. */
  end(fault?: Error): void
  /** The source has broken off. This is heeded at once, before any items that wait. */
  die(cause: unknown): void
}

/** One way to read, and to let go of, every kind of stream. Making one does not touch the stream. */
export interface Source {
  message?: Message | undefined
  /** Whether a chunk's bytes stay as they are for good, so that a view of them can be passed on. */
  readonly lasting: boolean
  /** Throws if something else has had the body. Reading what is left would give a wrong form, or wait for ever. */
  checkUnread?(): void
  /** Takes the stream. Items may come from now on, and do after `resume`. */
  open(receiver: Receiver): void
  /** To be called once after `open`, and once for each `write` that gave `false`. */
  resume(): void
  /** Leaves the body, unopened, to someone else. */
  leave?(reason: unknown): void
  /** Gives up on the rest, opened or not. An HTTP request stays able to take its answer. */
  release(reason?: unknown): void
}

/** The `checkUnread` of a source whose body is known to have been read. */
export function refuseAsRead(): never {
  throw bodyConsumed()
}
