import type { Readable } from 'node:stream'
import { publicFields } from './read/fields.js'
import { openNodeStream } from './read/node/value-readable.js'
import type { FieldOf, Flag, FormSource, ParserOptions, StreamSelector } from './read/options.js'
import { directoryStore, type Saved } from './receive/directory.js'
import {
  type ByFunction,
  chooseStore,
  type InDirectory,
  type InMemory,
  type ReceiveOptions,
} from './receive/options.js'
import { Reception } from './receive/receive.js'
import type { Upload } from './receive/upload.js'

export * from './common.js'
export { FormParser } from './read/node/form-parser.js'
export type { InDirectory, Saved }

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

/**
 * A whole form of either kind, with its files in memory. By default it takes up to 32 MiB and 1,000 files. If it
 * fails, what it has stored is removed first.
 */
export function receive(source: FormSource, options?: InMemory): Promise<Upload>
/** A whole form, with its files in a directory. By default it takes up to 1 GiB. */
export function receive(source: FormSource, options: InDirectory): Promise<Upload<Saved>>
/** The same, where the choice between the two is made as the program runs. */
export function receive(
  source: FormSource,
  options: ReceiveOptions & { store: InMemory['store'] | InDirectory['store'] },
): Promise<Upload<Partial<Saved> & { file: File }>>
/** A whole form, with its files stored by a function. By default it takes up to 1 GiB. */
export function receive<Stored>(
  source: FormSource,
  options: ByFunction<Readable, Stored>,
): Promise<Upload<{ stored: Stored }>>
export async function receive(source: FormSource, options: ReceiveOptions = {}): Promise<Upload<object>> {
  return new Reception(source, options, chooseStore(options, directoryStore), openNodeStream).run()
}
