import { utf8Length } from '#platform'
import { Base64Decoder } from '../base64/decoder.js'
import { Byte, SLICE_BYTES } from '../core/bytes.js'
import type { FullLimits } from '../core/limits.js'
import { invalidText, tooLarge, tooManyFields } from '../format/faults.js'
import type { Settings } from '../format/settings.js'
import type { FileInfo, Handlers } from '../format/tokenizer.js'
import { type Charset, findCharset } from '../text/charset.js'
import { Token } from '../text/token.js'
import { fileTooLarge, tooManyFiles, unsupportedCharset } from './faults.js'
import { Content, type PartHead } from './part-head.js'
import type { Span } from './span.js'

const enum Part {
  /** A part that `only` leaves out. */
  Skipped,
  Text,
  Streamed,
  File,
  /** A file with an empty filename, which is an untouched input unless it turns out to have a byte. */
  UnnamedFile,
}

/** Takes the data of one part after another, enforces the limits, and calls the handlers. */
export class PartReader {
  readonly limits: FullLimits
  parts = 0
  /** Bytes that had to be decoded, times their cost. That takes far longer than passing over them. */
  decoded = 0
  readonly #handlers: Handlers
  readonly #settings: Settings
  #part = Part.Skipped
  #key = ''
  #isJson = false
  #file: FileInfo | undefined
  #charset: Charset
  #base64: Base64Decoder | undefined
  #token: Token | undefined
  /** Where in the body the part's head and its data begin. */
  #headOffset = 0
  #dataOffset = 0
  #files = 0
  #fileBytes = 0

  constructor(handlers: Handlers, settings: Settings) {
    this.limits = settings.limits
    this.#handlers = handlers
    this.#settings = settings
    this.#charset = settings.charset
  }

  start({ key, content, file, charset, isBase64, length }: PartHead, offset: number): void {
    const { fields, keyBytes } = this.limits
    const { only, stream } = this.#settings
    if (++this.parts > fields) throw tooManyFields(offset, fields)
    if (3 * key.length > keyBytes && utf8Length(key) > keyBytes) throw tooLarge(undefined, offset, keyBytes)
    this.#key = key
    this.#file = file
    this.#headOffset = offset
    this.#dataOffset = offset + length
    this.#base64 = isBase64 ? new Base64Decoder(key, this.#dataOffset) : undefined
    if (content === Content.FileIfAnyBytes) this.#part = Part.UnnamedFile
    else if (file) this.#startFile(file)
    else if (only && !only(key)) this.#part = Part.Skipped
    else if (stream?.(key)) {
      this.#part = Part.Streamed
      this.#handlers.valueStart?.(key)
    } else {
      this.#part = Part.Text
      this.#isJson = content === Content.Json
      this.#charset = charset === undefined ? this.#settings.charset : this.#ownCharset(charset)
    }
  }

  /** More of the part's data. */
  write(span: Span, from: number, to: number): void {
    if (from >= to) return
    if (this.#part === Part.UnnamedFile) this.#startFile(this.#file as FileInfo)
    if (this.#part === Part.Skipped) return
    if (this.#part === Part.Text || this.#base64) this.decoded += this.#charset.cost * (to - from)
    const bytes = span.slice(from, to)
    if (this.#base64) this.#decode(this.#base64, bytes)
    else this.#take(bytes, span.owned)
  }

  /** The last of it. */
  end(span: Span, from: number, to: number): void {
    if (this.#part === Part.Text && this.#base64 === undefined && !this.#token?.length) {
      this.decoded += this.#charset.cost * (to - from)
      this.#checkRoom(to - from)
      this.#giveText(span.text(from, to, this.#charset, this.#settings.strictText))
      return
    }
    this.write(span, from, to)
    if (this.#part === Part.Skipped || this.#part === Part.UnnamedFile) return
    if (this.#base64) this.#take(this.#base64.end(), false)
    if (this.#part === Part.Text) this.#giveText(this.#token?.length ? this.#token.takeText() : '')
    else this.#handlers.valueEnd?.()
  }

  #startFile(file: FileInfo): void {
    const key = this.#key
    if (++this.#files > this.limits.files) throw tooManyFiles(key, this.#headOffset, this.limits.files)
    const { only } = this.#settings
    this.#fileBytes = 0
    this.#part = only && !only(key) ? Part.Skipped : Part.File
    if (this.#part === Part.File) this.#handlers.fileStart?.(key, file)
  }

  #ownCharset(label: string): Charset {
    const charset = findCharset(label)
    if (charset === undefined) throw unsupportedCharset(label, this.#key, this.#dataOffset)
    return charset
  }

  #decode(base64: Base64Decoder, bytes: Uint8Array): void {
    // In mail's base64 a blank is padding, where in a urlencoded value it is a lost `+`.
    const hasBlanks = bytes.includes(Byte.Space) || bytes.includes(Byte.Tab)
    const text = hasBlanks
      ? bytes.map((byte) => (byte === Byte.Space || byte === Byte.Tab ? Byte.Return : byte))
      : bytes
    for (let at = 0; at < text.length; at += SLICE_BYTES) {
      base64.write(text.subarray(at, at + SLICE_BYTES), (decoded) => this.#take(decoded, false))
    }
  }

  #take(bytes: Uint8Array, owned: boolean): void {
    if (bytes.length === 0) return
    if (this.#part === Part.Text) {
      this.#checkRoom((this.#token?.length ?? 0) + bytes.length)
      this.#token ??= new Token(this.#settings.strictText)
      this.#token.append(bytes, this.#charset)
      return
    }
    const room = this.limits.fileBytes - this.#fileBytes
    this.#fileBytes += bytes.length
    if (this.#file && bytes.length > room) {
      // Smaller chunks would have given the bytes up to the limit, so a large one must too.
      if (room > 0) this.#handlers.valueView?.(bytes.subarray(0, room), owned)
      throw fileTooLarge(this.#key, this.#file.filename, this.#dataOffset, this.limits.fileBytes)
    }
    this.#handlers.valueView?.(bytes, owned)
  }

  #checkRoom(bytes: number): void {
    if (bytes > this.limits.valueBytes) throw tooLarge(this.#key, this.#dataOffset, this.limits.valueBytes)
  }

  #giveText(text: string | undefined): void {
    if (text === undefined) throw invalidText(this.#key, this.#dataOffset, this.#charset.name)
    if (this.#isJson && this.#handlers.jsonField) this.#handlers.jsonField(this.#key, text)
    else this.#handlers.field?.(this.#key, text)
  }
}
