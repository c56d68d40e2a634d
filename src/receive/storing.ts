import { isObject, isThenable } from '../core/check-options.js'
import { ignore } from '../core/errors.js'
import { MiB } from '../core/limits.js'
import type { QueryMap } from '../query/query-map.js'
import type { IncomingFile } from './incoming-file.js'
import type { StoreContext } from './options.js'
import type { Store } from './stores.js'
import type { UploadedFile } from './upload.js'

/** How long a store function is given to clean up after a failure. One that only pipes its file never finds out. */
const SAVE_GRACE_MS = 1000
const REMOVE_GRACE_MS = 5000
/** No further file is started while those under way had this many bytes waiting when they began. */
const MOST_BYTES = 4 * MiB

/** The files that one upload has given to its store, and the undoing of that. */
export class Storing {
  readonly store: Store
  /** The records of the files that the store has skipped. */
  readonly skipped: Set<UploadedFile> = new Set()
  /** What the store failed with first. */
  failure: { error: unknown } | undefined
  readonly #form: QueryMap
  readonly #owner: { update(): void }
  readonly #saving = new Set<Promise<void>>()
  /** What has not been removed yet. It does not depend on what the caller does to the records. */
  readonly #stored = new Map<UploadedFile, object>()
  #controller: AbortController | undefined
  #bytes = 0
  #isAbandoned = false

  constructor(store: Store, form: QueryMap, owner: { update(): void }) {
    this.store = store
    this.#form = form
    this.#owner = owner
  }

  /** How many files the store has yet to answer for. */
  get underWay(): number {
    return this.#saving.size
  }

  get hasRoom(): boolean {
    return this.underWay < this.store.mostFiles && this.#bytes < MOST_BYTES
  }

  save(file: IncomingFile): void {
    const bytes = file.bytes.length
    const stored = this.store.save(file, () => this.#context())
    if (isThenable(stored)) this.#follow(file.record, bytes, stored as Promise<object | undefined>)
    else this.#keep(file.record, stored)
  }

  /** Tells a store function that the upload has failed. */
  abort(reason: unknown): void {
    this.#controller?.abort(reason)
  }

  /** Waits for the saves that are under way. What a store that hangs gives later is removed then. */
  async settle(): Promise<void> {
    if (this.underWay === 0) return
    const saves = Promise.all(this.#saving)
    await (this.store.mayHang ? within(SAVE_GRACE_MS, saves) : saves)
    this.#isAbandoned = true
  }

  /** Removes what was stored. It tries every file, and then rejects if one could not be removed. */
  async discard(): Promise<void> {
    const outcomes = await Promise.allSettled(this.#takeStored().map(([, stored]) => this.#remove(stored)))
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }

  /** Removes what was stored after a failure, and lists what stays in the error's `leftovers`. */
  async undo(error: unknown): Promise<void> {
    const left = new Map(this.#takeStored())
    if (left.size === 0) return
    const removals = Array.from(
      left,
      async ([record, stored]) => (await this.store.remove(stored)) === false || left.delete(record),
    )
    await within(REMOVE_GRACE_MS, Promise.allSettled(removals))
    if (left.size > 0 && isObject(error)) Reflect.set(error, 'leftovers', [...left.keys()])
  }

  #context(): StoreContext {
    this.#controller ??= new AbortController()
    return { form: this.#form, signal: this.#controller.signal }
  }

  #follow(record: UploadedFile, bytes: number, answer: Promise<object | undefined>): void {
    const saving = answer
      .then(
        (stored) => this.#keep(record, stored),
        (error: unknown) => {
          this.failure ??= { error }
        },
      )
      .then(() => {
        this.#saving.delete(saving)
        this.#bytes -= bytes
        this.#owner.update()
      })
    this.#saving.add(saving)
    this.#bytes += bytes
  }

  #keep(record: UploadedFile, stored: object | undefined): void {
    if (stored === undefined) this.skipped.add(record)
    else if (this.#isAbandoned) this.#remove(stored).catch(ignore)
    else this.#stored.set(Object.assign(record, stored), stored)
  }

  async #remove(stored: object): Promise<unknown> {
    return this.store.remove(stored)
  }

  #takeStored(): [UploadedFile, object][] {
    const stored = [...this.#stored]
    this.#stored.clear()
    return stored
  }
}

function within(milliseconds: number, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds)
    work.then(resolve).then(() => clearTimeout(timer))
  })
}
