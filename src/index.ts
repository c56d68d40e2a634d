import type { Readable } from 'node:stream'
import { publicFields } from './read/fields.js'
import { openNodeStream } from './read/node/value-readable.js'
import type { FieldOf, Flag, FormSource, ParserOptions, StreamSelector } from './read/options.js'

export * from './common.js'
export { FormParser } from './read/node/form-parser.js'

/**
 * The fields of a body as they arrive, with files and streamed values as Node streams. Leaving the loop releases the
 * source. By default a key may have 8 KiB and a value 32 MiB, and an HTTP body 1 GiB and 10,000,000 fields.
 */
export function fields<Selector extends StreamSelector = undefined, Multipart extends Flag = undefined>(
  source: FormSource,
  options: ParserOptions<Selector, Multipart> = {},
): AsyncIterableIterator<FieldOf<Selector, Multipart, Readable>> {
  return publicFields(source, options, openNodeStream)
}
