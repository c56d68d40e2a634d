import type { FileInfo } from '../format/tokenizer.js'
import { QueryMap, type Receiver } from '../query/query-map.js'
import { isStandIn, standInFile } from '../schema/stand-in.js'
import type { Store } from './store.js'

/** A received file. Its store adds to this. */
export interface UploadedFile extends FileInfo {
  key: string
  /** In bytes. */
  size: number
}

/** How many text fields came before each file. */
const places = new WeakMap<object, number>()
/** The `File` that a schema was given for each record without one of its own. */
const standIns = new WeakMap<object, File>()

/** A whole form, with its files stored. */
export class Upload<Stored = { file: File }> {
  /** The text fields. */
  readonly form: QueryMap
  /** All the files, in the order they came. */
  readonly files: (UploadedFile & Stored)[] = []
  readonly #store: Store<never, Stored>
  /** What has not been removed yet. It is kept apart from `files`, which the caller may change. */
  readonly #stored: Stored[] = []

  /** @internal */
  constructor(store: Store<never, Stored>, form: QueryMap = new QueryMap()) {
    this.form = form
    this.#store = store
  }

  /** The first file under a key, or the record of a `File` that a schema was given. Otherwise `undefined`. */
  file(which: string | File): (UploadedFile & Stored) | undefined {
    return this.files.find((record) => (typeof which === 'string' ? record.key : fileOf(record)) === which)
  }

  /** Removes what was stored. It tries every file, and then rejects if one could not be removed. */
  async discard(): Promise<void> {
    const outcomes = await Promise.allSettled(this.#stored.splice(0).map(async (stored) => this.#store.remove(stored)))
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }

  /** The standard object. A function's files are not at hand, so with those it is a `TypeError`. */
  toFormData(): FormData {
    const data = new FormData()
    const field = (key: string, value: string | File): void => {
      if (typeof value !== 'string' && isStandIn(value)) {
        throw new TypeError('toFormData needs the files to be stored in memory or a directory')
      }
      data.append(key, value)
    }
    this.replay({ field })
    return data
  }

  /** @internal */
  add(file: UploadedFile, stored: Stored, textBefore: number): void {
    this.#stored.push(stored)
    this.files.push(Object.assign(file, stored))
    places.set(file, textBefore)
  }

  /** @internal Gives the text and the files in the order they came. */
  replay(receiver: Receiver<File>): void {
    const { files } = this
    let texts = 0
    let next = 0
    const giveEarlierFiles = (): void => {
      for (; next < files.length && (places.get(files[next]) ?? Infinity) <= texts; next++) {
        receiver.field(files[next].key, fileOf(files[next]))
      }
      texts++
    }
    this.form.replay({
      field(key, value) {
        giveEarlierFiles()
        receiver.field(key, value)
      },
      jsonField(key, value) {
        giveEarlierFiles()
        if (receiver.jsonField) receiver.jsonField(key, value)
        else receiver.field(key, value)
      },
    })
    for (const record of files.slice(next)) receiver.field(record.key, fileOf(record))
  }
}

function fileOf(record: UploadedFile & { file?: File }): File {
  if (record.file) return record.file
  const file = standIns.get(record) ?? standInFile(record.filename, record.type, record.size)
  standIns.set(record, file)
  return file
}
