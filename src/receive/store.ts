import { ByteBuffer } from '../core/bytes.js'
import { ignore } from '../core/errors.js'
import type { FileField } from '../read/options.js'

/** Where received files go. `Stored` is what it adds to a file's record. */
export interface Store<Stream, Stored> {
  /** Leaves nothing behind if it fails. */
  save(field: FileField<Stream>): Promise<Stored>
  remove(stored: Stored): unknown
}

export const MEMORY_STORE: Store<unknown, { file: File }> = {
  async save({ stream, filename, type }: FileField<unknown>): Promise<{ file: File }> {
    // One block, so that memory follows the bytes and not the number of chunks.
    const bytes = new ByteBuffer()
    for await (const chunk of stream as AsyncIterable<Uint8Array>) bytes.append(chunk)
    const file = new File([bytes.view() as Uint8Array<ArrayBuffer>], filename, { type })
    bytes.clear()
    return { file }
  },
  remove: ignore,
}

export function functionStore<Stream, Stored>(
  save: (field: FileField<Stream>) => Stored | PromiseLike<Stored>,
  remove: ((stored: Stored) => unknown) | undefined,
): Store<Stream, { stored: Stored }> {
  return { save: async (field) => ({ stored: await save(field) }), remove: ({ stored }) => remove?.(stored) }
}
