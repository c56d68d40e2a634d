import { readFields } from './streams/fields.js'
import type { FieldOf, FormSource, ParserOptions, StreamSelector } from './streams/options.js'
import { openWebStream } from './streams/web-value.js'

export * from './common.js'

/**
 * The fields of a body as they arrive, with streamed values as Web streams. Leaving the loop releases the
 * source. By default a key may have 8 KiB and a value 32 MiB, and an HTTP body 1 GiB and 10,000,000 fields.
 */
export function fields<Selector extends StreamSelector = undefined>(
  source: FormSource,
  options: ParserOptions<Selector> = {},
): AsyncIterableIterator<FieldOf<Selector, ReadableStream<Uint8Array>>> {
  return readFields(source, options, openWebStream)
}
