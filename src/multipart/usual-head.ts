// Nearly every head is spelled exactly as browsers spell it, with nothing to unescape. Recognising that takes a
// twentieth of the time of parsing it. Anything else, and anything at fault, is left to `readHead`.
import { utf8Encoder } from '../core/bytes.js'
import type { Charset } from '../text/charset.js'
import { SentFile } from './file-info.js'
import { Content, contentByFilename, type PartHead } from './part-head.js'
import type { Span } from './span.js'

/** It has four bytes or more, which are compared four at a time. */
class FixedText {
  readonly length: number
  readonly #view: DataView

  constructor(text: string) {
    this.length = text.length
    this.#view = new DataView(utf8Encoder.encode(text).buffer)
  }

  isAt({ view, bytes }: Span, at: number): boolean {
    const own = this.#view
    const last = this.length - 4
    if (at + this.length > bytes.length) return false
    let differs = view.getInt32(at + last, true) ^ own.getInt32(last, true)
    for (let offset = 0; offset < last; offset += 4) {
      differs |= view.getInt32(at + offset, true) ^ own.getInt32(offset, true)
    }
    return differs === 0
  }
}

const BEFORE_NAME = new FixedText('Content-Disposition: form-data; name="')
const AFTER_NAME = new FixedText('"\r\n\r\n')
const BEFORE_FILENAME = new FixedText('"; filename="')
const BEFORE_TYPE = new FixedText('"\r\nContent-Type: ')
const AFTER_TYPE = new FixedText('\r\n\r\n')

const enum Class {
  InName = 1,
  InType = 2,
}

const CLASSES = new Uint8Array(256).fill(Class.InName)
// These end a name, or may start an escape or an encoded word.
for (const byte of utf8Encoder.encode('"\\%=\r\n')) CLASSES[byte] = 0
for (const byte of utf8Encoder.encode('abcdefghijklmnopqrstuvwxyz0123456789.+-')) CLASSES[byte] |= Class.InType

const SLASH = 0x2f
/** A longer name is not usual, and may be over a limit. */
const LONGEST = 256

/** A name that is not text is not usual either, since it may decode differently by itself than within its head. */
export function recogniseHead(span: Span, at: number, charset: Charset): PartHead | undefined {
  if (!charset.keepsAscii || !BEFORE_NAME.isAt(span, at)) return undefined
  const nameEnd = endOf(Class.InName, span, at + BEFORE_NAME.length)
  const key = span.text(at + BEFORE_NAME.length, nameEnd, charset, true)
  if (key === undefined) return undefined
  if (AFTER_NAME.isAt(span, nameEnd)) return usualHead(key, Content.Text, undefined, nameEnd + AFTER_NAME.length - at)

  if (!BEFORE_FILENAME.isAt(span, nameEnd)) return undefined
  const pathEnd = endOf(Class.InName, span, nameEnd + BEFORE_FILENAME.length)
  if (!BEFORE_TYPE.isAt(span, pathEnd)) return undefined
  const typeStart = pathEnd + BEFORE_TYPE.length
  const slash = endOf(Class.InType, span, typeStart)
  if (slash === typeStart || slash === span.bytes.length || span.bytes[slash] !== SLASH) return undefined
  const typeEnd = endOf(Class.InType, span, slash + 1)
  if (typeEnd === slash + 1 || !AFTER_TYPE.isAt(span, typeEnd)) return undefined
  const path = span.text(nameEnd + BEFORE_FILENAME.length, pathEnd, charset, true)
  if (path === undefined) return undefined
  const file = new SentFile(key, path, span.text(typeStart, typeEnd, charset, true) as string)
  return usualHead(key, contentByFilename(path), file, typeEnd + AFTER_TYPE.length - at)
}

function usualHead(key: string, content: Content, file: SentFile | undefined, length: number): PartHead {
  return { key, content, file, charset: undefined, isBase64: false, length }
}

function endOf(wanted: Class, { bytes }: Span, from: number): number {
  const end = Math.min(bytes.length, from + LONGEST)
  let at = from
  while (at < end && (CLASSES[bytes[at]] & wanted) !== 0) at++
  return at
}
