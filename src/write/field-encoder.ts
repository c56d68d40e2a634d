import { type Chunk, SLICE_BYTES } from '../core/bytes.js'
import { isObject } from '../core/check-options.js'
import { isBlob, isStream } from '../core/kinds.js'
import type { FormatWriter, Outgoing } from '../format/writer.js'
import { Producer } from '../sources/producer.js'
import { toItems, visitItem } from './each-field.js'
import type { ShapeOptions } from './shape-options.js'
import { toWritable } from './writable.js'

/** Writes fields of any shape to a stream, in one format, no faster than the stream is read. */
export class FieldEncoder<Writer extends FormatWriter> {
  readonly writer: Writer
  readonly #producer = new Producer(() => this.writer.flush())
  readonly #shape: ShapeOptions

  constructor(fields: unknown, shape: ShapeOptions, createWriter: (drain: (bytes: Uint8Array) => void) => Writer) {
    const producer = this.#producer
    const items = toItems(fields)
    this.writer = createWriter((bytes) => producer.push(bytes))
    this.#shape = shape
    // A generator may be endless.
    const isCollection = Symbol.iterator in items && !('next' in items) && !isStream(items)
    const known = isCollection
      ? Array.from(items as Iterable<unknown>).flatMap((item) => this.#expand(item))
      : undefined
    if (known) this.writer.measure?.(known)
    // Last, so that a call that throws has not touched any stream.
    producer.open(known ? streamsOf(known) : [items])
    producer.run(async () => {
      await (known ? this.#writeFields(known) : producer.each(items, (item) => this.#writeItem(item)))
      this.writer.end?.()
    })
  }

  get stream(): ReadableStream<Uint8Array> {
    return this.#producer.stream
  }

  #expand(item: unknown): Outgoing[] {
    const fields: Outgoing[] = []
    const file = isObject(item) && 'filename' in item && item.filename !== undefined ? copyOfFile(item) : undefined
    visitItem(item, this.#shape, (key, value) => {
      fields.push({ key, value: isStream(value) || isBlob(value) ? (value as object) : toWritable(key, value), file })
    })
    return fields
  }

  #writeItem(item: unknown): Promise<void> | undefined {
    const fields = this.#expand(item)
    this.#producer.open(streamsOf(fields))
    // One field, as most items are, needs no promise.
    return fields.length === 1 ? this.#writeField(fields[0]) : this.#writeFields(fields)
  }

  async #writeFields(fields: Outgoing[]): Promise<void> {
    for (const field of fields) {
      const wait = this.#writeField(field) ?? this.#producer.room()
      if (wait) await wait
    }
  }

  #writeField(field: Outgoing): Promise<void> | undefined {
    const { value } = field
    this.writer.startField(field.key, field)
    const isWhole = typeof value === 'string' || value instanceof Uint8Array
    if (isWhole && value.length <= SLICE_BYTES) return void this.writer.write(value as Chunk)
    return this.#producer.eachSlice(value, (bytes) => this.writer.write(bytes))
  }
}

function copyOfFile({ filename, type, path }: NonNullable<Outgoing['file']>): Outgoing['file'] {
  return { filename, type, path }
}

function streamsOf(fields: Outgoing[]): unknown[] {
  return fields.map(({ value }) => value).filter(isStream)
}
