import { byteString } from '#platform'
import type { Chunk } from '../core/bytes.js'
import { FormError } from '../core/errors.js'

/** This has room for the longest boundary line and the name of a header. */
const START_LENGTH = 256
/** A byte order mark and line ends may come before the first boundary. */
const FIRST_PART = /^(?:\xEF\xBB\xBF|\uFEFF)?[\r\n]*--[^&\r\n]+\r?\n(?:content-[\w-]+):/i
const FIRST_CHARACTERS = '-\r\n\xEF\uFEFF'

/** Without headers, a body is read as urlencoded. That would make a multipart one a junk field, so this refuses it. */
export class MultipartGuard {
  /** The body so far, for as long as it may be the start of a multipart one. */
  #start: string | undefined = ''

  check(chunk: Chunk): void {
    if (this.#start === undefined || chunk.length === 0) return
    const first = this.#start[0] ?? (typeof chunk === 'string' ? chunk[0] : String.fromCharCode(chunk[0]))
    if (!FIRST_CHARACTERS.includes(first)) {
      this.#start = undefined
      return
    }
    const room = Math.min(chunk.length, START_LENGTH - this.#start.length)
    const start = this.#start + (typeof chunk === 'string' ? chunk.slice(0, room) : byteString(chunk, 0, room))
    this.#start = start.length < START_LENGTH ? start : undefined
    if (!FIRST_PART.test(start)) return
    throw new FormError('ERR_FORM_UNSUPPORTED_TYPE', 'The body is multipart, but it came without its headers', {
      option: 'headers',
      advice: 'give receive the request itself, or the body and the headers option',
    })
  }
}
