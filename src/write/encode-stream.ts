import { type Chunk, SLICE_BYTES } from '../core/bytes.js'
import { eachField, isStream, type ShapeOptions, toItems, toWritable, visitItem } from '../core/each-field.js'
import type { FieldInit, FieldsInit, Scalar, Values } from '../urlencoded/encode.js'
import { ENCODE_RULES, type EncodeOptions, styleOf } from '../urlencoded/encode-options.js'
import { type Style, Writer } from '../urlencoded/writer.js'
import { Producer } from './producer.js'

/** A value that `encodeStream` takes: also a `Blob`, or a stream of bytes or strings. */
export type StreamValue = Scalar | Blob | AsyncIterable<Chunk> | ReadableStream<Chunk>

type StreamField = FieldInit<Values<StreamValue>> | { key: string; stream: StreamValue }

/** Fields that `encodeStream` takes: also async ones, such as a parser's. */
export type StreamFieldsInit =
  FieldsInit<Values<StreamValue>> | Iterable<StreamField> | AsyncIterable<StreamField> | ReadableStream<StreamField>

/** Writes a form as a stream of bytes, for `pipeline` or the body of a `fetch`, in constant memory. */
export function encodeStream(fields: StreamFieldsInit, options?: EncodeOptions): ReadableStream<Uint8Array>
/** Writes a record whose type is an interface. */
export function encodeStream<Form extends object & Partial<Record<keyof Form, Values<StreamValue>>>>(
  fields: Form,
  options?: EncodeOptions,
): ReadableStream<Uint8Array>
/** Writes a form as a stream of bytes, with objects and arrays as bracket keys. */
export function encodeStream(fields: object, options: EncodeOptions & { nested: true }): ReadableStream<Uint8Array>
/** Writes a form as a stream of bytes, with values that a replacer converts. */
export function encodeStream(
  fields: object,
  options: EncodeOptions & Required<Pick<EncodeOptions, 'replacer'>>,
): ReadableStream<Uint8Array>
export function encodeStream(fields: object, options?: EncodeOptions): ReadableStream<Uint8Array> {
  const style = styleOf(options, ENCODE_RULES)
  return new StreamEncoder(style, options ?? {}).start(toItems(fields))
}

class StreamEncoder {
  readonly #producer = new Producer(() => this.#writer.flush())
  readonly #writer: Writer
  #shape: ShapeOptions

  constructor(style: Style, shape: ShapeOptions) {
    this.#writer = new Writer(style, (bytes) => this.#producer.push(bytes))
    this.#shape = shape
  }

  start(items: object): ReadableStream<Uint8Array> {
    const producer = this.#producer
    if (Array.isArray(items) || items instanceof Map || items instanceof Set) {
      // A replacer must see each value once, so what it gives is kept.
      const replaced: [string, unknown][] | undefined = this.#shape.replacer && []
      eachField(items, this.#shape, (key, value) => {
        this.#claim(value)
        replaced?.push([key, value])
      })
      if (replaced) [items, this.#shape] = [replaced, {}]
    }
    producer.open(items)
    producer.run(() => producer.each(items, (item) => this.#writeItem(item)))
    return producer.stream
  }

  /** A file that cannot be opened says so long before its turn, and somebody has to be listening by then. */
  #claim(value: unknown): void {
    if (isStream(value)) this.#producer.open(value)
  }

  #writeItem(item: unknown): Promise<void> | undefined {
    const fields: [string, unknown][] = []
    visitItem(item, this.#shape, (key, value) => fields.push([key, value]))
    // One field, as most items are, needs no promise.
    return fields.length === 1 ? this.#writeField(fields[0][0], fields[0][1]) : this.#writeFields(fields)
  }

  async #writeFields(fields: [string, unknown][]): Promise<void> {
    for (const [, value] of fields) this.#claim(value)
    for (const [key, value] of fields) {
      const wait = this.#writeField(key, value) ?? this.#producer.room()
      if (wait) await wait
    }
  }

  #writeField(key: string, value: unknown): Promise<void> | undefined {
    const whole = isStream(value) || value instanceof Blob ? undefined : toWritable(key, value)
    this.#writer.startField(key)
    if (whole !== undefined && whole.length <= SLICE_BYTES) return void this.#writer.write(whole)
    return this.#producer.eachSlice(whole ?? value, (bytes) => this.#writer.write(bytes))
  }
}
