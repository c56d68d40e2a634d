import { copyOf } from '#platform'
import { ByteBuffer } from '../core/bytes.js'
import { FormError, ignore, quote } from '../core/errors.js'
import { Queue } from '../core/queue.js'
import { specimens } from '../core/specimen.js'
import type { FileHead } from '../format/tokenizer.js'

/** A platform's stream for one value, as {@link StreamedValue} drives it. */
export interface ValueOutput<Stream> {
  readonly stream: Stream
  /** Whether somebody reads it, or has shown that they will. */
  isTaken(): boolean
  /** Returns whether more is wanted. Bytes that are not `lasting` are copied. */
  give(bytes: Uint8Array, lasting: boolean): boolean
  finish(): void
  fail(error: unknown): void
}

/** What a stream tells its value. */
export interface Demand {
  pull(): void
  cancel(): void
  /** Its reader has gone without a word. */
  skip(): void
}

export type OpenStream<Stream> = (demand: Demand) => ValueOutput<Stream>

const enum Reader {
  Absent,
  Sated,
  Hungry,
  /** The value has been read, cancelled or failed. */
  Gone,
}

/** A file or streamed value between the tokenizer, which writes it a slice ahead, and its reader. */
export class StreamedValue<Stream> implements Demand {
  readonly key: string
  readonly file: FileHead | undefined
  /** Whether the tokenizer has reached its end. */
  whole = false
  /** Its bytes so far, read or not. */
  size = 0
  failure: { error: unknown } | undefined
  /** Called when it has become whole. */
  onEnd: (() => void) | undefined
  readonly #queue: { update(): void }
  /** What waits for the reader: views that last, and after them copies of the bytes that did not. */
  readonly #views = new Queue<Uint8Array>()
  #copies: ByteBuffer | undefined
  #output: ValueOutput<Stream> | undefined
  #reader = Reader.Absent

  constructor(key: string, file: FileHead | undefined, queue: { update(): void }) {
    this.key = key
    this.file = file
    this.#queue = queue
    keepSpecimens()
  }

  /** Whether it needs nothing more. */
  get settled(): boolean {
    return this.#reader === Reader.Gone
  }

  /** Whether bytes wait for the reader. */
  get isBacked(): boolean {
    return !this.#views.isEmpty || (this.#copies !== undefined && this.#copies.length > 0)
  }

  get isTaken(): boolean {
    return this.#output?.isTaken() === true
  }

  open(openStream: OpenStream<Stream>): Stream {
    this.#output = openStream(this)
    if (this.failure) this.#output.fail(this.failure.error)
    return this.#output.stream
  }

  write(bytes: Uint8Array, lasting: boolean): void {
    this.size += bytes.length
    if (this.settled) return
    if (lasting) {
      if (this.#copies?.length) this.#views.push(copyOf(takeBytes(this.#copies)))
      this.#views.push(bytes)
    } else {
      this.#copies ??= new ByteBuffer()
      this.#copies.append(bytes)
    }
  }

  end(): void {
    this.whole = true
    this.onEnd?.()
  }

  /** Gives the reader as much as it has asked for. */
  flush(): void {
    const output = this.#output as ValueOutput<Stream>
    while (this.#reader === Reader.Hungry && this.isBacked) {
      this.#reader = Reader.Sated
      const view = this.#views.shift()
      const wantsMore = output.give(view ?? takeBytes(this.#copies as ByteBuffer), view !== undefined)
      if (wantsMore && !this.settled) this.#reader = Reader.Hungry
    }
    if (this.settled || this.#reader === Reader.Absent || !this.whole || this.isBacked) return
    this.#reader = Reader.Gone
    output.finish()
  }

  fail(error: unknown): void {
    if (this.settled) return
    this.#drop()
    this.failure = { error }
    this.#output?.fail(error)
  }

  pull(): void {
    if (this.settled) return
    this.#reader = Reader.Hungry
    this.#queue.update()
  }

  cancel(): void {
    if (this.settled) return
    this.#drop()
    this.#queue.update()
  }

  skip(): void {
    if (this.settled) return
    const { key } = this
    const advice = 'start reading it before going on to the next field'
    this.fail(new FormError('ERR_FORM_VALUE_SKIPPED', `The value of ${quote(key)} was skipped`, { key, advice }))
    this.#queue.update()
  }

  #drop(): void {
    this.#reader = Reader.Gone
    this.#views.clear()
    this.#copies = undefined
  }
}

/** A view that lasts until the buffer is next written to. */
function takeBytes(buffer: ByteBuffer): Uint8Array {
  const bytes = buffer.view()
  buffer.drop(bytes.length)
  return bytes
}

const keepSpecimens = specimens(() => new StreamedValue('', undefined, { update: ignore }))
