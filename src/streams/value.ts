import { ByteBuffer } from '../core/bytes.js'

/** A platform's stream for one value, as {@link Value} drives it. */
export interface ValueStream<Stream> {
  readonly stream: Stream
  /** Whether somebody reads it, or has shown that they will. */
  isTaken(): boolean
  /** Takes a copy of the bytes, and returns whether more is wanted. */
  push(bytes: Uint8Array): boolean
  close(): void
  fail(error: unknown): void
}

/** What a stream tells its value. */
export interface Demand {
  pull(): void
  cancel(): void
}

export type OpenStream<Stream> = (demand: Demand) => ValueStream<Stream>

/** A streamed value between the tokenizer, which writes it a slice ahead, and its reader. */
export class Value<Stream> implements Demand {
  readonly key: string
  /** Whether the tokenizer has reached its end. */
  whole = false
  /** Whether it needs nothing more: it has been read, cancelled or failed. */
  settled = false
  readonly #changed: () => void
  readonly #bytes = new ByteBuffer()
  #output: ValueStream<Stream> | undefined
  #failure: { error: unknown } | undefined
  #started = false
  #wanted = false

  constructor(key: string, changed: () => void) {
    this.key = key
    this.#changed = changed
  }

  /** Whether bytes wait for the reader. */
  get isBacked(): boolean {
    return this.#bytes.length > 0
  }

  get isTaken(): boolean {
    return this.#output?.isTaken() === true
  }

  open(openStream: OpenStream<Stream>): Stream {
    this.#output = openStream(this)
    if (this.#failure) this.#output.fail(this.#failure.error)
    return this.#output.stream
  }

  write(bytes: Uint8Array): void {
    if (!this.settled) this.#bytes.append(bytes)
  }

  /** Gives the reader as much as it has asked for. */
  flush(): void {
    const output = this.#output as ValueStream<Stream>
    if (this.#wanted && this.isBacked) {
      this.#wanted = false
      const bytes = this.#bytes.view()
      this.#bytes.clear()
      if (output.push(bytes)) this.#wanted = true
    }
    if (this.settled || !this.whole || !this.#started || this.isBacked) return
    this.settled = true
    output.close()
  }

  fail(error: unknown): void {
    if (this.settled) return
    this.#settle()
    this.#failure = { error }
    this.#output?.fail(error)
  }

  pull(): void {
    this.#started = true
    this.#wanted = true
    this.#changed()
  }

  cancel(): void {
    if (this.settled) return
    this.#settle()
    this.#changed()
  }

  #settle(): void {
    this.settled = true
    this.#bytes.clear()
  }
}
