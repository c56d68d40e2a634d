import { publicFields } from './read/fields.js'
import type { FieldOf, Flag, FormSource, ParserOptions, StreamSelector } from './read/options.js'
import { openWebStream } from './read/web/value-stream.js'

export * from './common.js'

/**
 * The fields of a body as they arrive, with files and streamed values as Web streams. Leaving the loop releases the
 * source. By default a key may have 8 KiB and a value 32 MiB, and an HTTP body 1 GiB and 10,000,000 fields.
 */
export function fields<Selector extends StreamSelector = undefined, Multipart extends Flag = undefined>(
  source: FormSource,
  options: ParserOptions<Selector, Multipart> = {},
): AsyncIterableIterator<FieldOf<Selector, Multipart, ReadableStream<Uint8Array>>> {
  return publicFields(source, options, openWebStream)
}
