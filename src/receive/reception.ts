import { NO_BYTES } from '../core/bytes.js'
import { isThenable } from '../core/check-options.js'
import { FormError } from '../core/errors.js'
import { MiB } from '../core/limits.js'
import { isJsonType, jsonText } from '../format/json.js'
import { KeyedFile } from '../multipart/file-info.js'
import { QueryMap } from '../query/query-map.js'
import { invalidForm } from '../schema/invalid.js'
import { validate } from '../schema/validate.js'
import { loadSignatures, SNIFF_BYTES } from './accept.js'
import type { Arrivals } from './arrivals.js'
import type { IncomingFile } from './incoming-file.js'
import { nestOptionsOf, type ReceiveOptions } from './options.js'
import { refusal } from './refusal.js'
import { FileRules, type KeyRules } from './rules.js'
import type { Store } from './stores.js'
import { Storing } from './storing.js'
import { Upload, type UploadedFile } from './upload.js'

/** How much more is read after a rule is broken, to find the rest of the text and of the issues. */
const READ_ON_BYTES = 32 * MiB

/** One call of `receive`. It takes the files in the order they came, and checks each before the store gets it. */
export class Reception {
  readonly #arrivals: Arrivals
  readonly #options: ReceiveOptions
  readonly #form: QueryMap
  readonly #rules: FileRules
  readonly #storing: Storing
  /** Each file that was not skipped, and how many text fields came before it. */
  readonly #places = new Map<UploadedFile, number>()
  /** Set once a rule is broken: the error that ends the reading, and the offset in the body where it does at last. */
  #broken: { error: FormError; readUpTo: number } | undefined

  constructor(arrivals: Arrivals, store: Store, options: ReceiveOptions) {
    this.#arrivals = arrivals
    this.#options = options
    this.#form = new QueryMap(arrivals.text)
    this.#rules = new FileRules(options)
    this.#storing = new Storing(store, this.#form, arrivals)
  }

  /** This is an async function so that the user's callbacks run in the async context of the caller. */
  async run(): Promise<Upload<object>> {
    const arrivals = this.#arrivals
    const { driver } = arrivals
    try {
      driver.start()
      for (let file = arrivals.nextFile(); file || !arrivals.ending; file = arrivals.nextFile()) {
        if (file) await this.#take(file)
        else await arrivals.change()
        this.#throwIfFailed()
      }
      if (arrivals.ending !== 'complete') throw arrivals.error
      if (this.#broken) throw this.#broken.error
      while (this.#storing.underWay > 0) await this.#change()
      this.#throwIfFailed()
      const upload = this.#upload()
      const { schema } = this.#options
      if (schema)
        Object.assign(upload, { data: await this.#await(validate(upload, schema, nestOptionsOf(this.#options))) })
      driver.unwatch()
      return upload
    } catch (error) {
      throw await this.#fail(error)
    }
  }

  async #take(file: IncomingFile): Promise<void> {
    const { record } = file
    if (file.file?.filename === '') {
      await this.#awaitBytes(file, 1)
      // This is how Node's FormData passes on an input in which nothing was chosen.
      if (record.size === 0) return
    }
    const rules = this.#rules.forKey(file.key)
    if (rules.takesJson && isJsonType(record.type)) return this.#takeJson(file, rules)
    if (rules.needsContent) {
      await this.#awaitBytes(file, SNIFF_BYTES)
      await this.#await(loadSignatures())
    }
    const start =
      rules.needsContent && file.bytes.length > 0 ? file.bytes.peek(SNIFF_BYTES).subarray(0, SNIFF_BYTES) : NO_BYTES
    const isAdmitted = this.#rules.admit(record, rules, start)
    const { beforeFile } = this.#options
    if (isAdmitted && beforeFile && !this.#broken) {
      // The record's size so far depends on the chunks, so it is left out.
      const arriving = new KeyedFile(file.key, record)
      if ((await this.#await(beforeFile(arriving, this.#form))) === false) return file.drop()
    }
    this.#places.set(record, this.#arrivals.text.length)
    rules.count.files++
    if (isAdmitted) await this.#store(file, rules)
    else this.#break(file)
  }

  async #awaitBytes(file: IncomingFile, count: number): Promise<void> {
    this.#arrivals.room = count
    while (!file.has(count)) await this.#moreOf(file)
    this.#arrivals.room = 0
  }

  /** Where the schema wants an object, a JSON part is text, although it has a filename. */
  async #takeJson(file: IncomingFile, rules: KeyRules): Promise<void> {
    const arrivals = this.#arrivals
    for (arrivals.room = Infinity; this.#rules.fits(file.record, rules); await this.#moreOf(file)) {
      arrivals.budget.check(file.record.size)
      if (!file.isWhole) continue
      const value = file.bytes.length === 0 ? '' : jsonText(file.bytes.shift(Infinity))
      return arrivals.addText({ key: file.key, value, isJson: true })
    }
    this.#break(file)
  }

  /** Passes a file's bytes to the store, up to its last. The store may still be at work afterwards. */
  async #store(file: IncomingFile, rules: KeyRules): Promise<void> {
    const storing = this.#storing
    const { leastBytes, mostBytes } = storing.store
    this.#arrivals.room = mostBytes
    // After a broken rule nothing is stored, but a file is still measured.
    let isGiven = this.#broken !== undefined
    if (isGiven) file.drop()
    while (this.#rules.fits(file.record, rules)) {
      if (!isGiven && file.has(leastBytes) && storing.hasRoom) {
        isGiven = true
        storing.save(file)
      }
      file.flush()
      if (file.failure && file.isTaken) throw file.failure.error
      if (isGiven && file.isWhole && (file.isSettled || !file.isOpen)) return
      await this.#moreOf(file)
    }
    this.#break(file)
  }

  #break(file: IncomingFile): void {
    const { offset, driver } = this.#arrivals
    this.#broken ??= { error: invalidForm(this.#rules.issues), readUpTo: offset + READ_ON_BYTES }
    const { error, readUpTo } = this.#broken
    file.fail(error)
    this.#storing.abort(error)
    if ((driver.plan?.length ?? 0) > readUpTo) throw error
  }

  #moreOf(file: IncomingFile): Promise<void> {
    if (this.#arrivals.ending && !file.isWhole) throw this.#arrivals.error
    return this.#change()
  }

  async #change(): Promise<void> {
    this.#throwIfFailed()
    await this.#arrivals.change()
    this.#throwIfFailed()
  }

  /** Awaits the user's code, unless the upload fails first. */
  async #await<Result>(result: Result | PromiseLike<Result>): Promise<Result> {
    if (!isThenable(result)) return result
    let isSettled = false
    const settle = (): void => {
      isSettled = true
      this.#arrivals.update()
    }
    // A query builder runs its query each time that its `then` is called.
    const promise = Promise.resolve(result as PromiseLike<Result>)
    promise.then(settle, settle)
    while (!isSettled) await this.#change()
    return promise
  }

  /** A faulty body is not among these, since its fault waits its turn behind the files before it. */
  #throwIfFailed(): void {
    const { ending, error, offset } = this.#arrivals
    if (ending === 'died' || ending === 'stopped') throw error
    if (this.#broken && offset > this.#broken.readUpTo) throw this.#broken.error
    if (!this.#broken && this.#storing.failure) throw this.#storing.failure.error
  }

  #upload(): Upload<object> {
    for (const record of this.#storing.skipped) this.#places.delete(record)
    return new Upload(this.#form, this.#places, this.#storing)
  }

  /** Removes what was stored, and gives the error to reject with. */
  async #fail(cause: unknown): Promise<unknown> {
    const { driver, current, ending } = this.#arrivals
    const storing = this.#storing
    const wasSkipped = current?.failure?.error === cause
    driver.stop(cause)
    current?.fail(cause)
    storing.abort(cause)
    await storing.settle()
    // A file is skipped when the stream that a store pipes it to fails, and that stream's error says more.
    let error = wasSkipped ? (storing.failure?.error ?? cause) : cause
    if (this.#broken && cause === this.#broken.error) {
      error = await refusal(this.#upload(), this.#rules.issues, ending === 'complete', this.#options)
    }
    if (error instanceof FormError && error.issues)
      Object.defineProperty(error, 'form', { value: this.#form, configurable: true })
    await storing.undo(error)
    await driver.draining
    return error
  }
}
