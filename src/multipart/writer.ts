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
  readonly #drain: (bytes: Uint8Array) => void
  /** Text that waits to be turned into bytes in one go. */
  #text = ''
  #lineEnd = ''

  constructor(drain: (bytes: Uint8Array) => void) {
    this.#drain = drain
  }

  /** The size of a body of these fields, if every value's is known. */
  lengthOf(fields: Outgoing[]): number | undefined {
    let length = this.#closing().length
    for (const field of fields) {
      const { value } = field
      const size =
        typeof value === 'string' ? utf8Length(value) : value instanceof Uint8Array ? value.length : undefined
      length += utf8Length(this.#head(field)) + (isBlob(value) ? value.size : (size ?? Number.NaN)) + '\r\n'.length
    }
    return Number.isNaN(length) ? undefined : length
  }

  startField(_key: string, field: Outgoing): void {
    this.write(this.#lineEnd + this.#head(field))
    this.#lineEnd = '\r\n'
  }

  write(value: Chunk): void {
    if (typeof value === 'string') this.#text += value
    if (typeof value !== 'string' || this.#text.length > SLICE_BYTES / 2) this.flush()
    if (typeof value !== 'string') this.#drain(value)
  }

  end(): void {
    this.write(this.#lineEnd + this.#closing())
  }

  flush(): void {
    const text = this.#text
    this.#text = ''
    if (text !== '') this.#drain(utf8Encoder.encode(text))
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

function escapeName(name: string): string {
  return name.replace(/["\r\n]/g, encodeURIComponent)
}

function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  )
}
