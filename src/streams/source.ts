// One way to read, and to let go of, every kind of stream.
import { asBytes, type Chunk, kindOf } from '../core/bytes.js'
import { isObject } from '../core/check-options.js'
import { aborted } from '../core/errors.js'
import { discardMessage, discardStream } from '../request/discard.js'
import { awaitsAnswer, isFetchMessage, isNodeStream, isResponse, type NodeStream } from '../request/message.js'

/** Bytes or strings: a Node or Web stream, a `Blob`, any iterable of chunks, or one whole chunk. */
export type ByteSource = AsyncIterable<Chunk> | Iterable<Chunk> | ReadableStream<Chunk> | Blob | Uint8Array

interface Step {
  done?: boolean | undefined
  value?: unknown
}

export interface SourceReader {
  next(): Step | Promise<Step>
  /** Gives up on the rest. An HTTP request stays able to take its answer. */
  release(): void
}

const DONE: Step = { done: true }

/** Checks that the source is one, and gives a function that starts reading it. */
export function opener(source: unknown): () => SourceReader {
  if (typeof source === 'string' || asBytes(source)) return opener([source])
  if (isNodeStream(source)) return () => new NodeReader(source)
  if (isFetchMessage(source)) {
    const { body } = source
    return body ? () => readWeb(body, !isResponse(source)) : opener([])
  }
  if (isObject(source)) {
    const iterable = source as AsyncIterable<unknown> & Iterable<unknown>
    if ('getReader' in source) return () => readWeb(source as ReadableStream, false)
    if (Symbol.asyncIterator in source) return () => readIterator(iterable[Symbol.asyncIterator]())
    if (Symbol.iterator in source) return () => readIterator(iterable[Symbol.iterator]())
    if (source instanceof Blob) return () => readWeb(source.stream(), false)
  }
  throw new TypeError(`Expected an HTTP message, a stream or an iterable, but got ${kindOf(source)}`)
}

function readIterator(iterator: Iterator<unknown> | AsyncIterator<unknown>): SourceReader {
  return { next: () => iterator.next(), release: () => quietly(async () => iterator.return?.()) }
}

function readWeb(stream: ReadableStream, isRequest: boolean): SourceReader {
  const reader = stream.getReader()
  return {
    next: () => reader.read(),
    release: () => quietly(() => (isRequest ? discardStream(reader) : reader.cancel())),
  }
}

/** Nobody is left to tell that a released source has failed. */
export function quietly(work: () => Promise<unknown>): void {
  work().catch(() => {})
}

/** Calls `died` if the stream stops short of its end, or already has. Returns a function that stops watching. */
export function watchForDeath(stream: NodeStream, died: (cause: Error | undefined) => void): () => void {
  const checkReset = (): void => {
    if (stream.aborted || (stream.stream ?? stream).rstCode) died(stream.errored ?? undefined)
  }
  const check = (): void => {
    if (stream.readableEnded) return
    if (stream.destroyed) died(stream.errored ?? undefined)
    else checkReset()
  }
  stream.on('error', died).on('aborted', check).on('close', check).prependListener('end', checkReset)
  check()
  return () => void stream.off('error', died).off('aborted', check).off('close', check).off('end', checkReset)
}

/** Node's own iterator cannot be stopped while it waits, and destroys a request along with its socket. */
class NodeReader implements SourceReader {
  readonly #stream: NodeStream
  #failure: Error | undefined
  #waiting: ((step: Step | Promise<Step>) => void) | undefined

  constructor(stream: NodeStream) {
    this.#stream = stream
    stream.on('readable', this.#wake).on('end', this.#wake)
    watchForDeath(stream, (cause) => {
      this.#failure ??= cause ?? aborted()
      this.#wake()
    })
  }

  next(): Step | Promise<Step> {
    return (
      this.#poll() ??
      new Promise((resolve) => {
        this.#waiting = resolve
      })
    )
  }

  release(): void {
    this.#waiting = undefined
    this.#stream.off('readable', this.#wake)
    if (awaitsAnswer(this.#stream)) discardMessage(this.#stream)
    else this.#stream.destroy()
  }

  #poll(): Step | Promise<never> | undefined {
    const value = this.#stream.read()
    if (value !== null) return { value }
    if (this.#failure) return Promise.reject(this.#failure)
    return this.#stream.readableEnded ? DONE : undefined
  }

  readonly #wake = (): void => {
    const waiting = this.#waiting
    const step = waiting && this.#poll()
    if (!step) return
    this.#waiting = undefined
    waiting(step)
  }
}
