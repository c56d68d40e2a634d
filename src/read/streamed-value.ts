import { ByteQueue } from '../core/byte-queue.js'
import { FormError, quote } from '../core/errors.js'
import type { FileInfo } from '../format/tokenizer.js'
import { KeyedFile } from '../multipart/file-info.js'
import type { FileField, StreamedField } from './options.js'

/** A platform's stream for one value, as {@link StreamedValue} drives it. */
export interface ValueOutput<Stream> {
  readonly stream: Stream
  /** No chunk but the last has fewer bytes than this. */
  readonly leastBytes: number
  /** Whether somebody reads it, or has shown that they will. */
  isTaken(): boolean
  /** Returns whether more is wanted. */
  give(bytes: Uint8Array): boolean
  finish(): void
  fail(error: unknown): void
}

/** What a stream tells its value. */
export interface Demand {
  pull(): void
  cancel(): void
  /** Its reader has gone without cancelling it. */
  skip(): void
}

export type OpenStream<Stream> = (demand: Demand) => ValueOutput<Stream>

const enum Consumer {
  Absent,
  Paused,
  Waiting,
  /** The value has been read, cancelled or failed. */
  Gone,
}

/** A file or streamed value between the tokenizer, which writes it a slice ahead, and its consumer. */
export class StreamedValue<Stream> implements Demand {
  readonly key: string
  readonly file: FileInfo | undefined
  /** The bytes that wait for the consumer. */
  readonly bytes: ByteQueue = new ByteQueue()
  /** Whether the tokenizer has reached its end. */
  isWhole = false
  /** Whether its stream has ever asked for bytes. */
  wasPulled = false
  failure: { error: unknown } | undefined
  protected readonly owner: { update(): void }
  #output: ValueOutput<Stream> | undefined
  #consumer = Consumer.Absent

  /** The owner's `update` is called whenever the consumer does something. */
  constructor(key: string, file: FileInfo | undefined, owner: { update(): void }) {
    this.key = key
    this.file = file
    this.owner = owner
  }

  /** Whether it needs nothing more. */
  get isSettled(): boolean {
    return this.#consumer === Consumer.Gone
  }

  /** Whether the tokenizer has to wait for the consumer. */
  get hasBackpressure(): boolean {
    return !this.isSettled && (this.isWhole || this.bytes.length >= (this.#output?.leastBytes ?? 1))
  }

  get isOpen(): boolean {
    return this.#output !== undefined
  }

  get isTaken(): boolean {
    return this.#output?.isTaken() === true
  }

  /** Makes its stream, and gives the field that a user gets. */
  open(
    openStream: OpenStream<Stream>,
    file: FileInfo | undefined = this.file,
  ): StreamedField<Stream> | FileField<Stream> {
    this.#output = openStream(this)
    if (this.failure) this.#output.fail(this.failure.error)
    const { key } = this
    const { stream } = this.#output
    if (file === undefined) return { key, stream }
    const field = new KeyedFile(key, file) as KeyedFile & { stream: Stream }
    field.stream = stream
    return field
  }

  write(bytes: Uint8Array, owned: boolean): void {
    if (!this.isSettled) this.bytes.push(bytes, owned)
  }

  /** Gives the stream as much as it has asked for. */
  flush(): void {
    const output = this.#output
    if (output === undefined) return
    while (this.#consumer === Consumer.Waiting && this.bytes.length >= (this.isWhole ? 1 : output.leastBytes)) {
      this.#consumer = Consumer.Paused
      if (output.give(this.bytes.shift(output.leastBytes)) && !this.isSettled) this.#consumer = Consumer.Waiting
    }
    if (this.isSettled || this.#consumer === Consumer.Absent || !this.isWhole || this.bytes.length > 0) return
    this.#consumer = Consumer.Gone
    output.finish()
  }

  fail(error: unknown): void {
    if (this.isSettled) return
    this.drop()
    this.failure = { error }
    this.#output?.fail(error)
  }

  pull(): void {
    if (this.isSettled) return
    this.wasPulled = true
    this.#consumer = Consumer.Waiting
    this.owner.update()
  }

  cancel(): void {
    if (this.isSettled) return
    this.drop()
    this.owner.update()
  }

  skip(): void {
    if (this.isSettled) return
    const { key } = this
    const advice = 'start reading it before going on to the next field'
    this.fail(new FormError('ERR_FORM_VALUE_SKIPPED', `The value of ${quote(key)} was skipped`, { key, advice }))
    this.owner.update()
  }

  /** Lets go of the bytes, and of those still to come. */
  drop(): void {
    this.#consumer = Consumer.Gone
    this.bytes.takeAll()
  }
}
