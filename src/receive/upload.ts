import type { FileInfo } from '../format/tokenizer.js'
import { QueryMap } from '../query/query-map.js'
import type { Store } from './store.js'

/** A received file. Its store adds to this. */
export interface UploadedFile extends FileInfo {
  key: string
  /** In bytes. */
  size: number
}

/** How many text fields came before each file. */
const places = new WeakMap<object, number>()

/** A whole form, with its files stored. */
export class Upload<Stored = { file: File }> {
  /** The text fields. */
  readonly form: QueryMap = new QueryMap()
  /** All the files, in the order they came. */
  readonly files: (UploadedFile & Stored)[] = []
  readonly #store: Store<never, Stored>
  /** What has not been removed yet. It does not depend on what the caller does to `files`. */
  readonly #stored: Stored[] = []

  /** @internal */
  constructor(store: Store<never, Stored>) {
    this.#store = store
  }

  /** The first file under the key, or `undefined`. */
  file(key: string): (UploadedFile & Stored) | undefined {
    return this.files.find((file) => file.key === key)
  }

  /** Removes what was stored. It tries every file, and then rejects if one could not be removed. */
  async discard(): Promise<void> {
    const outcomes = await Promise.allSettled(this.#stored.splice(0).map(async (stored) => this.#store.remove(stored)))
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }

  /** The standard object. A function's files are not at hand, so with those it is a `TypeError`. */
  toFormData(): FormData {
    const data = new FormData()
    eachEntry(this, (key, value) => {
      const entry = typeof value === 'string' ? value : (value as { file?: File }).file
      if (entry === undefined) throw new TypeError('toFormData needs the files to be stored in memory or a directory')
      data.append(key, entry)
    })
    return data
  }

  /** @internal */
  add(file: UploadedFile, stored: Stored, textBefore: number): void {
    this.#stored.push(stored)
    this.files.push(Object.assign(file, stored))
    places.set(file, textBefore)
  }
}

/** Visits an upload's text and files in the order they came. */
export function eachEntry<Entry extends { readonly key: string }>(
  { form, files }: { readonly form: QueryMap; readonly files: readonly Entry[] },
  visit: (key: string, value: string | Entry) => void,
): void {
  let texts = 0
  let next = 0
  const field = (key: string, value: string): void => {
    for (; next < files.length && (places.get(files[next]) ?? Infinity) <= texts; next++)
      visit(files[next].key, files[next])
    texts++
    visit(key, value)
  }
  form.replay({ field })
  for (const file of files.slice(next)) visit(file.key, file)
}
