import { utf8Encoder } from '../../core/bytes.js'

/** File systems allow 255 bytes, which leaves room for an extension and a number. */
const STEM_BYTES = 200
/** What a terminal or some file system would not take as part of a name. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}/\\<>:"|?*]/gu
/** A start that hides a file or makes it a flag, an end that Windows drops, and the names of its devices. */
const SPECIAL = /^[-. ]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))/gi
const EXTENSION = /(?:\.tar)?\.\w{1,16}$/

/** A sender's filename as one plain name in a folder, in two parts so that a number can go between them. */
export function safeName(filename: string): { stem: string; extension: string } {
  const name = filename.replace(UNSAFE, '_').replace(SPECIAL, '_') || 'file'
  const extension = EXTENSION.exec(name)?.[0] ?? ''
  const stem = name.slice(0, name.length - extension.length)
  const { read } = utf8Encoder.encodeInto(stem, new Uint8Array(STEM_BYTES))
  return { stem: stem.slice(0, read), extension }
}
