import { ignore } from '../core/errors.js'
import type { DefaultLimits } from '../http/plan.js'
import { COLLECTING, STREAMING } from '../read/default-limits.js'
import { FieldIterator } from '../read/field-iterator.js'
import { FieldQueue } from '../read/field-queue.js'
import type { FileField, FormSource } from '../read/options.js'
import type { OpenStream } from '../read/streamed-value.js'
import { TextBudget } from '../read/text-budget.js'
import { toSource } from '../sources/to-source.js'
import type { ReceiveOptions } from './options.js'
import { MEMORY_STORE, type Store } from './store.js'
import { Upload, type UploadedFile } from './upload.js'

const { bodyBytes } = STREAMING.http
const STORING: DefaultLimits = {
  bare: { ...COLLECTING.bare, bodyBytes },
  http: { ...COLLECTING.http, bodyBytes },
  compressed: COLLECTING.compressed,
}

/** How long a function is given to clean up after its file was cut short. One that only pipes it never finds out. */
const GRACE_MS = 1000

/** One call of `receive`. */
export class Reception<Stream> {
  readonly #queue: FieldQueue<Stream>
  readonly #fields: FieldIterator<Stream>
  readonly #store: Store<Stream, object>
  readonly #upload: Upload<object>
  readonly #budget: TextBudget
  readonly #storeIsFunction: boolean
  #texts = 0
  /** Called whenever the queue has moved, while a store is at work. */
  #watchStore: (() => void) | undefined

  /** The options have been checked. */
  constructor(
    source: FormSource,
    options: ReceiveOptions & { store?: unknown },
    store: Store<Stream, object>,
    openStream: OpenStream<Stream>,
  ) {
    const reading = { ...options, multipart: options.multipart ?? true }
    this.#queue = new FieldQueue(toSource(source), reading, store === MEMORY_STORE ? COLLECTING : STORING, openStream)
    this.#fields = new FieldIterator(this.#queue)
    this.#store = store
    this.#upload = new Upload(store)
    this.#budget = new TextBudget('The text of the form', options.limits, Infinity)
    this.#storeIsFunction = typeof options.store === 'function'
    this.#queue.onUpdate(() => (this.#watchStore ? this.#watchStore() : this.#fields.serve()))
  }

  async run(): Promise<Upload<object>> {
    const queue = this.#queue
    try {
      queue.driver.start()
      for (;;) {
        const field = queue.shift() ?? (await this.#fields.next()).value
        if (field === undefined) return this.#upload
        if (field.value === undefined) await this.#save(field as FileField<Stream>)
        else this.#addText(field.key, field.value)
      }
    } catch (error) {
      // A store only passes on the failure of the body, perhaps in its own words.
      const failure = queue.reading?.failure
      const cause = failure && failure.error === queue.error ? failure.error : error
      queue.driver.stop(cause)
      queue.driver.unwatch()
      await this.#upload.discard().catch(ignore)
      throw cause
    }
  }

  #addText(key: string, value: string): void {
    this.#budget.admit(key, value)
    this.#upload.form.append(key, value)
    this.#texts++
  }

  async #save(field: FileField<Stream>): Promise<void> {
    const { key, filename, type, path } = field
    const value = this.#queue.reading as NonNullable<FieldQueue<Stream>['reading']>
    const saving = this.#store.save(field)
    const stored = await (this.#storeIsFunction ? this.#unlessStuck(saving) : saving)
    const file: UploadedFile = { key, filename, type, path, size: value.size }
    // A store may be done before the file is.
    const noteSize = (): void => {
      file.size = value.size
    }
    value.onEnd = noteSize
    this.#upload.add(file, stored, this.#texts)
  }

  /** Gives up on a function that does not answer once its file or the source has failed, and removes what it gives later. */
  #unlessStuck(saving: Promise<object>): Promise<object> {
    const queue = this.#queue
    let timer: ReturnType<typeof setTimeout> | undefined
    const stuck = new Promise<never>((_resolve, reject) => {
      const giveUp = (): void => {
        saving.then((stored) => this.#store.remove(stored)).catch(ignore)
        reject(queue.reading?.failure?.error ?? queue.error)
      }
      const watch = (): void => {
        const isLost = queue.reading?.failure || queue.ending === 'stopped' || queue.ending === 'died'
        if (isLost) timer ??= setTimeout(giveUp, GRACE_MS)
      }
      this.#watchStore = watch
      watch()
    })
    return Promise.race([saving, stuck]).finally(() => {
      clearTimeout(timer)
      this.#watchStore = undefined
    })
  }
}
