// Judges a file by its first bytes, against a list like that of HTML's `accept` attribute.
import { byteString } from '#platform'
import type { Rule } from '../core/check-options.js'
import { type FileType, indexFileTypes } from './file-types.js'

/** Media types, wildcards such as `image/*`, and extensions such as `.csv`: a list, or one string with commas. */
export type Accept = string | readonly string[]

/** How much of a file is judged. */
export const SNIFF_BYTES = 4096

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+$/
const WILDCARD_OR_EXTENSION = /^([a-z]+|\*)\/\*$|^(\.[\w+-]+)+$/

const entriesOf = (accept: Accept): string[] =>
  (typeof accept === 'string' ? accept.split(',') : accept).map((entry) => entry.trim().toLowerCase())

export const ACCEPT: Rule = [
  "a list of media types and extensions, such as ['image/png', 'video/*', '.csv']",
  (value) =>
    (typeof value === 'string' || (Array.isArray(value) && value.every((entry) => typeof entry === 'string'))) &&
    value.length > 0 &&
    entriesOf(value).every((entry) => MEDIA_TYPE.test(entry) || WILDCARD_OR_EXTENSION.test(entry)),
]

let guess: ((start: Uint8Array) => { typename: string; mime?: string }[]) | undefined
let types: Map<string, FileType>

/** Prepares `acceptedType`. Once that is done, it gives nothing to wait for. */
export function loadSignatures(): Promise<void> | undefined {
  if (guess) return undefined
  return import('magic-bytes.js').then((library) => {
    types = indexFileTypes()
    guess = library.filetypeinfo
  })
}

/** The only signatures that count at the start of a text. Others, such as `BM`, also begin ordinary words. */
const TEXT_SIGNATURE = /^(\xef\xbb\xbf)?%PDF-\d|^\{\\rtf1/

/** Signatures that the library lacks or confuses: it takes every ISO media file for MP4, and WebM for Matroska. */
const CORRECTIONS: readonly (readonly [RegExp, string])[] = [
  [/^.{4}ftyp(.{4})*avi[fs]/s, 'image/avif'],
  [/^.{4}ftyp(hei[cxms]|hev[cx]|mif1|msf1)/s, 'image/heic'],
  [/^.{4}ftypqt/s, 'video/quicktime'],
  [/^.{4}ftypM4[AB]/s, 'audio/mp4'],
  [/^.{4}ftyp3g/s, 'video/3gpp'],
  [/^.E\xdf\xa3.*webm/s, 'video/webm'],
  [/^OggS.{24}OpusHead/s, 'audio/ogg'],
  [/^\xff[\xe2\xe3\xfa]/, 'audio/mpeg'],
  [/^\xd0\xcf.\xe0\xa1\xb1/s, 'application/x-cfb'],
  [/^\xfd7zXZ/, 'application/x-xz'],
]

/** The control characters that no text has, as a bit for each: 0 to 6, 14 to 25 and 28 to 31, as in zlib. */
const BINARY_CONTROLS = 0xf3ffc07f

/** UTF-16 is known by its byte order mark. Every other common charset keeps ASCII's control characters. */
function isText(start: Uint8Array): boolean {
  const mark = (start[0] << 8) | start[1]
  const width = mark === 0xfffe || mark === 0xfeff ? 2 : 1
  for (let at = mark === 0xfeff ? 1 : 0; at < start.length; at += width) {
    // In UTF-16, the other byte of a control character is zero.
    if (start[at] < 32 && (BINARY_CONTROLS >> start[at]) & 1 && (width === 1 || !start[at ^ 1])) return false
  }
  return true
}

/** The media type that the signature proves, 'text', 'other' for a format outside our table, or 'unknown'. */
function contentOf(start: Uint8Array): string {
  const head = byteString(start, 0, Math.min(48, start.length))
  if (!TEXT_SIGNATURE.test(head) && isText(start)) return 'text'
  for (const [signature, type] of CORRECTIONS) if (signature.test(head)) return type
  if (!guess) throw new Error('The signatures have not been loaded')
  const [found] = guess(start)
  // The library says 'pic' of whatever starts with a zero.
  if (!found || found.typename === 'pic') return 'unknown'
  const type = types.get(found.mime ?? '')
  return type && !type.builtOn ? type.name : 'other'
}

/** Whether a wildcard may trust a label that we do not know. Browsers run the scripts in any type of XML. */
function isPlausible(label: string, content: string): boolean {
  if (label.startsWith('application/')) return true
  return label.startsWith('text/') ? content === 'text' : content === 'unknown' && !label.endsWith('+xml')
}

/** The type that the file is to have, or `undefined` if the list refuses it. `start` is its first `SNIFF_BYTES`. */
export function acceptedType(
  accept: Accept,
  start: Uint8Array,
  file: { filename: string; type: string },
): string | undefined {
  const entries = entriesOf(accept)
  const content = contentOf(start)
  const filename = file.filename.toLowerCase()
  const label = file.type.split(';', 1)[0].trim().toLowerCase()
  const inWildcard = (type: string): boolean =>
    type !== 'image/svg+xml' && (entries.includes(`${type.split('/', 1)[0]}/*`) || entries.includes('*/*'))

  // What the sender calls the file comes first where the content bears it out, since docx says more than zip.
  const claims = [types.get(filename.slice(filename.lastIndexOf('.'))), types.get(label)]
  for (const type of [...claims.filter((claim) => claim?.builtOn === content), types.get(content)]) {
    if (!type) continue
    if (entries.includes(type.name)) return type.name
    const entry = entries.find((entry) => types.get(entry)?.name === type.name)
    // An alias is given back as it was listed, because a schema will compare the file's type with its own list.
    if (entry) return entry.startsWith('.') ? type.name : entry
    if (inWildcard(type.name)) return type.name
  }

  if (entries.some((entry) => entry.startsWith('.') && !types.has(entry) && filename.endsWith(entry))) {
    // Nobody has asked for this label, so it must not be one such as HTML's, which a browser would act on.
    return types.has(label) || label.endsWith('+xml') ? 'application/octet-stream' : file.type
  }
  if (MEDIA_TYPE.test(label) && !types.has(label)) {
    if (entries.includes(label) || (inWildcard(label) && isPlausible(label, content))) return label
  }
  return entries.includes('*/*') ? 'application/octet-stream' : undefined
}
