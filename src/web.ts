import { publicFields } from './read/fields.js'
import type { FieldOf, Flag, FormSource, ParserOptions, StreamSelector } from './read/options.js'
import { openWebStream } from './read/web/value-stream.js'
import { type ByFunction, chooseStore, type InMemory, type ReceiveOptions } from './receive/options.js'
import { Reception } from './receive/receive.js'
import type { Upload } from './receive/upload.js'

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

/**
 * A whole form of either kind, with its files in memory. By default it takes up to 32 MiB and 1,000 files. If it
 * fails, what it has stored is removed first.
 */
export function receive(source: FormSource, options?: InMemory): Promise<Upload>
/** A whole form, with its files stored by a function. By default it takes up to 1 GiB. */
export function receive<Stored>(
  source: FormSource,
  options: ByFunction<ReadableStream<Uint8Array>, Stored>,
): Promise<Upload<{ stored: Stored }>>
export async function receive(source: FormSource, options: ReceiveOptions = {}): Promise<Upload<object>> {
  return new Reception(source, options, chooseStore(options, undefined), openWebStream).run()
}
