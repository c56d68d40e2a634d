import { SLICE_BYTES } from '../core/bytes.js'
import { ignore, quote } from '../core/errors.js'
import type { FileField } from '../read/options.js'
import type { OpenStream } from '../read/streamed-value.js'
import type { IncomingFile } from './incoming-file.js'
import type { CustomStore, StoreContext } from './options.js'

/** Where received files go. `Stored` is what it adds to a file's record. */
export interface Store<Stored extends object = object> {
  /** A file is saved once it has this many bytes, or is whole. */
  readonly leastBytes: number
  /** Reading waits while this many bytes of a file wait for the store. */
  readonly mostBytes: number
  /** How many files may be under way at once. */
  readonly mostFiles: number
  /** Whether it runs the user's code, which may never answer. */
  readonly mayHang: boolean
  /** Gives `undefined` for a file that it skips. It leaves nothing behind if it fails. */
  save(file: IncomingFile, context: () => StoreContext): Stored | Promise<Stored | undefined>
  /** Gives `false` if it has no way to. */
  remove(stored: Stored): unknown
}

export const MEMORY_STORE: Store<{ file: File }> = {
  leastBytes: Infinity,
  mostBytes: Infinity,
  mostFiles: Infinity,
  mayHang: false,
  save: ({ bytes, record: { filename, type } }) => ({
    file: new File(bytes.takeAll() as Uint8Array<ArrayBuffer>[], filename, { type }),
  }),
  remove: ignore,
}

export function customStore(
  custom: CustomStore<never, unknown, never>,
  openStream: OpenStream<unknown>,
): Store<{ stored: unknown }> {
  async function save(file: IncomingFile, context: () => StoreContext): Promise<{ stored: unknown } | undefined> {
    const stored = await custom.save(file.open(openStream, file.record) as FileField<never>, context())
    if (file.isTaken) return { stored }
    const isTouched = file.isSettled || file.wasPulled
    file.skip()
    if (stored === undefined && !file.wasPulled) return undefined
    if (isTouched) return { stored }
    const advice = 'await the reading of its stream, or answer with nothing to skip the file'
    throw new TypeError(`The store answered for ${quote(file.key)} without having read the file; ${advice}`)
  }
  async function remove({ stored }: { stored: unknown }): Promise<boolean> {
    await custom.remove?.(stored as never)
    return custom.remove !== undefined
  }
  return { leastBytes: 0, mostBytes: SLICE_BYTES, mostFiles: 1, mayHang: true, save, remove }
}
