import { utf8Length } from '#platform'
import { type Chunk, SLICE_BYTES, utf8Encoder } from '../core/bytes.js'
import { quote } from '../core/errors.js'
import { isBlob } from '../core/kinds.js'
import type { FormatWriter, Outgoing } from '../format/writer.js'
import { filenameOf } from './filename.js'

/** Writes parts as browsers spell them, but leaves the line ends in names and values as they are. */
export class MultipartWriter implements FormatWriter {
  /** Random, so that no value can hold it. */
  readonly boundary: string = `----formtap${randomHex(14)}`
  /** The size of the body, if `measure` could tell. The writer throws rather than write any other number of bytes. */
  length: number | undefined
  readonly #drain: (bytes: Uint8Array) => void
  /** Text that waits to be turned into bytes in one go. */
  #text = ''
  /** The size that `length` counts for each value. */
  #sizes: number[] = []
  #parts = 0
  #key = ''
  /** How many bytes of the current value are still expected, or `NaN` if they are not counted. */
  #left = Number.NaN

  constructor(drain: (bytes: Uint8Array) => void) {
    this.#drain = drain
  }

  measure(fields: Outgoing[]): void {
    const sizes = fields.map(({ value }) => sizeOf(value))
    let length = this.#closing().length
    for (const [at, field] of fields.entries()) length += utf8Length(this.#head(field)) + sizes[at] + '\r\n'.length
    if (Number.isNaN(length)) return
    this.length = length
    this.#sizes = sizes
  }

  startField(key: string, field: Outgoing): void {
    this.write(this.#endPart() + this.#head(field))
    this.#key = key
    this.#left = typeof field.value === 'string' ? Number.NaN : (this.#sizes[this.#parts] ?? Number.NaN)
    this.#parts++
  }

  write(value: Chunk): void {
    if (typeof value === 'string') this.#text += value
    else this.#left -= value.length
    if (this.#left < 0) throw this.#wrongSize('more')
    if (typeof value !== 'string' || this.#text.length > SLICE_BYTES / 2) this.flush()
    if (typeof value !== 'string') this.#drain(value)
  }

  end(): void {
    this.write(this.#endPart() + this.#closing())
  }

  flush(): void {
    const text = this.#text
    this.#text = ''
    if (text !== '') this.#drain(utf8Encoder.encode(text))
  }

  #endPart(): string {
    if (this.#left > 0) throw this.#wrongSize('fewer')
    return this.#parts === 0 ? '' : '\r\n'
  }

  #wrongSize(comparison: string): Error {
    const fault = `has ${comparison} than the ${this.#sizes[this.#parts - 1]} bytes that the body's length counts for it`
    return new Error(`The value of ${quote(this.#key)} ${fault}; give it as a stream, which needs no size`)
  }

  #closing(): string {
    return `--${this.boundary}--\r\n`
  }

  #head({ key, value, file }: Outgoing): string {
    const start = `--${this.boundary}\r\nContent-Disposition: form-data; name="${escapeName(key)}"`
    const blob = isBlob(value) ? (value as Blob & { name?: string }) : undefined
    if (!file && !blob) return `${start}\r\n\r\n`
    const filename = file?.filename ?? blob?.name ?? 'blob'
    const type = file?.type || blob?.type || 'application/octet-stream'
    if (typeof filename !== 'string') throw new TypeError(`The filename of ${quote(key)} is not a string`)
    if (typeof type !== 'string' || /[^ -~]/.test(type))
      throw new TypeError(`The type of ${quote(key)} is not a media type`)
    // A reader's field keeps its folders, unless it has been renamed.
    const path = typeof file?.path === 'string' && filenameOf(file.path) === filename ? file.path : filename
    return `${start}; filename="${escapeName(path)}"\r\nContent-Type: ${type}\r\n\r\n`
  }
}

/** A stream's size is `NaN`. */
function sizeOf(value: Outgoing['value']): number {
  if (typeof value === 'string') return utf8Length(value)
  if (value instanceof Uint8Array) return value.length
  return isBlob(value) ? value.size : Number.NaN
}

function escapeName(name: string): string {
  return name.replace(/["\r\n]/g, encodeURIComponent)
}

function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  )
}
