// One way to read, and to let go of, every kind of stream.
import { asBytes, type Chunk, kindOf } from '../bytes.js'
import { isObject } from '../check-options.js'
import { aborted } from '../errors.js'
import { discardMessage, discardStream } from '../request/discard.js'
import {
  isFetchMessage,
  isNodeMessage,
  isNodeStream,
  isResponse,
  type NodeStream,
} from '../request/message.js'

/** Bytes or strings: a Node or Web stream, a `Blob`, any iterable of chunks, or one whole chunk. */
export type ByteSource = AsyncIterable<Chunk> | Iterable<Chunk> | ReadableStream<Chunk> | Blob | Uint8Array

export interface Step {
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
function quietly(work: () => Promise<unknown>): void {
  work().catch(() => {})
}

/** Calls `died` if the stream stops short of its end, or already has. Returns a function that stops watching. */
export function watchForDeath(stream: NodeStream, died: (cause: Error | undefined) => void): () => void {
  const check = (): void => {
    if (!stream.readableEnded && (stream.destroyed || stream.aborted)) died(stream.errored ?? undefined)
  }
  stream.on('error', died).on('aborted', check).on('close', check)
  check()
  return () => void stream.off('error', died).off('aborted', check).off('close', check)
}

/** Node's own iterator cannot be stopped while it waits, and destroys a request along with its socket. */
class NodeReader implements SourceReader {
  readonly #stream: NodeStream
  readonly #steps: (Step | Error)[] = []
  #waiting: ((step: Step | Promise<Step>) => void) | undefined

  constructor(stream: NodeStream) {
    this.#stream = stream
    stream.on('data', this.#onData).on('end', () => this.#add(DONE))
    if (stream.readableEnded) this.#add(DONE)
    watchForDeath(stream, (cause) => this.#add(cause instanceof Error ? cause : aborted(cause)))
  }

  next(): Step | Promise<Step> {
    const step = this.#steps.shift()
    if (step) return step instanceof Error ? Promise.reject(step) : step
    return new Promise((resolve) => {
      this.#waiting = resolve
      this.#stream.resume()
    })
  }

  release(): void {
    this.#stream.off('data', this.#onData)
    this.#add(DONE)
    if (isNodeMessage(this.#stream)) discardMessage(this.#stream)
    else this.#stream.destroy()
  }

  readonly #onData = (value: unknown): void => {
    if (!this.#waiting) this.#stream.pause()
    this.#add({ value })
  }

  #add(step: Step | Error): void {
    this.#steps.push(step)
    const waiting = this.#waiting
    this.#waiting = undefined
    waiting?.(this.next())
  }
}
