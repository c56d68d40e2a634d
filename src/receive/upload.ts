/// <reference lib="esnext.disposable" preserve="true" />
import type { FileInfo } from '../format/tokenizer.js'
import type { FieldReceiver, QueryMap } from '../query/query-map.js'
import { isStandIn, standInFile } from '../schema/stand-in.js'

/** A received file. Its store adds to this. */
export interface UploadedFile extends FileInfo {
  key: string
  /** In bytes. */
  size: number
}

declare module '../core/errors.js' {
  interface FormError {
    /** For an `ERR_FORM_INVALID` from `receive`, the text that was read. It is not enumerable, so logs leave it out. */
    readonly form?: QueryMap
    /** The files that `receive` had stored and could not remove, if there are any. */
    readonly leftovers?: readonly (UploadedFile & { stored?: unknown; savedAs?: string })[]
  }
}

/** The `File` that a schema was given for each record without one of its own. */
const standIns = new WeakMap<object, File>()

/** A whole form, with its files stored. */
export class Upload<Stored = { file: File }> {
  /** The text fields. */
  readonly form: QueryMap
  /** All the files, in the order they came. */
  readonly files: (UploadedFile & Stored)[]
  /** How many text fields came before each file. */
  readonly #places: ReadonlyMap<UploadedFile, number>
  readonly #storing: { discard(): Promise<void> }
  #isKept = false

  /** @internal */
  constructor(form: QueryMap, places: ReadonlyMap<UploadedFile, number>, storing: { discard(): Promise<void> }) {
    this.form = form
    this.files = [...places.keys()] as (UploadedFile & Stored)[]
    this.#places = places
    this.#storing = storing
  }

  /** The first file under a key, or the record of a `File` that a schema was given. Otherwise `undefined`. */
  file(which: string | File | null | undefined): (UploadedFile & Stored) | undefined {
    return this.files.find((record) => (typeof which === 'string' ? record.key : fileOf(record)) === which)
  }

  /** Removes what was stored. It tries every file, and then rejects if one could not be removed. */
  discard(): Promise<void> {
    return this.#storing.discard()
  }

  /** Keeps the files when the upload is disposed of, as it is at the end of an `await using` block. */
  keep(): void {
    this.#isKept = true
  }

  /** Discards the files, unless `keep` was called. A file that has been moved away stays where it is. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#isKept) await this.discard()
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

  /** @internal Gives the text and the files in the order they came. */
  replay(receiver: FieldReceiver<File>): void {
    const { files } = this
    let texts = 0
    let next = 0
    const giveEarlierFiles = (): void => {
      for (; next < files.length && (this.#places.get(files[next]) ?? Infinity) <= texts; next++) {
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
