// The two ways in which mail spells a name that is not ASCII. Clients that are built on mail libraries use them too.
import { utf8Encoder } from '../core/bytes.js'
import { type Charset, findCharset } from '../text/charset.js'

/** `=?charset*language?B or Q?text?=`, with the blanks that separate it from another such word. */
const ENCODED_WORD = /=\?([^?*]+)(?:\*[^?]*)?\?([bq])\?([^?]*)\?=(?:[ \t]+(?==\?[^?]+\?[bq]\?[^?]*\?=))?/gi

/** Decodes the encoded words of RFC 2047. A name in which one cannot be decoded is taken to be meant literally. */
export function decodeWords(sent: string): string {
  if (!sent.includes('=?')) return sent
  const runs: { before: string; charset: Charset; bytes: number[] }[] = []
  let end = 0
  for (const { 0: word, 1: label, 2: encoding, 3: data, index } of sent.matchAll(ENCODED_WORD)) {
    const charset = findCharset(label)
    const bytes = /b/i.test(encoding) ? fromBase64(data) : unescapeBytes(data.replaceAll('_', ' '), /=([\da-f]{2})/i)
    if (charset === undefined || bytes === undefined) return sent
    // Senders cut a name between words even inside a character. In ISO-2022-JP, though, each word stands alone.
    const last = runs.at(-1)
    if (index === end && last?.charset === charset && charset.keepsAscii)
      for (const byte of bytes) last.bytes.push(byte)
    else runs.push({ before: sent.slice(end, index), charset, bytes })
    end = index + word.length
  }
  let name = ''
  for (const { before, charset, bytes } of runs) {
    const text = charset.toText(Uint8Array.from(bytes), true)
    if (text === undefined) return sent
    name += before + text
  }
  return name + sent.slice(end)
}

/** Decodes `charset'language'escaped text`, by RFC 2231. Gives `undefined` if it is not text in that charset. */
export function decodeExtended(sent: string): string | undefined {
  // Some senders put quotes around the text, where none belong.
  const [, label, , escaped] = /^([^']*)'[^']*'("?)(.*)\2$/s.exec(sent) ?? []
  if (escaped === undefined) return undefined
  return findCharset(label || 'utf-8')?.toText(Uint8Array.from(unescapeBytes(escaped, /%([\da-f]{2})/i)), true)
}

/** The pattern of an escape captures its two hex digits. */
function unescapeBytes(text: string, pattern: RegExp): number[] {
  return text
    .split(pattern)
    .flatMap((piece, at) => (at % 2 ? Number.parseInt(piece, 16) : [...utf8Encoder.encode(piece)]))
}

function fromBase64(text: string): number[] | undefined {
  try {
    return Array.from(atob(text), (character) => character.charCodeAt(0))
  } catch {
    return undefined
  }
}
