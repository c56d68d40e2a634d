import type { Request } from 'express'
import { isObject } from '../../core/check-options.js'
import { aborted } from '../../core/errors.js'
import { FieldQueue } from '../../read/field-queue.js'
import type { AnyField, FileField } from '../../read/options.js'
import { BodyBuilder } from './body.js'
import type { Charsets } from './charsets.js'
import { emptyBody, MulterError, toMulterError } from './errors.js'
import { FileList, type Selection } from './file-list.js'
import { FileStream } from './file-stream.js'
import { guard } from './guard.js'
import { checkLimits, driverLimits, UPLOAD_LIMITS } from './limits.js'
import { sourceOf } from './source.js'
import { watchForStall } from './stall-watch.js'
import { StoredFiles } from './stored-files.js'
import type { File, Limits, Options, StorageEngine } from './types.js'

/** Options that have been checked. */
export interface Config extends Options {
  storage: StorageEngine
  charsets: Charsets
}

/** Small files arrive faster than they are stored, and each may hold a descriptor or a connection. */
const MOST_WRITES = 64

/** One request's way to its `req.body` and files. */
export class Upload {
  readonly #req: Request
  readonly #config: Config
  readonly #limits: Limits
  readonly #done: (error?: unknown) => void
  readonly #queue: FieldQueue<FileStream>
  readonly #body: BodyBuilder
  readonly #list: FileList
  readonly #files: StoredFiles
  /** The places of files that are not stored yet. */
  readonly #unfilled = new Set<File>()
  #state: 'reading' | 'filtering' | 'over' = 'reading'
  #stallTimer: NodeJS.Timeout | undefined

  /** `done` is called once, and after a failure only when the files have been removed. */
  constructor(req: Request, config: Config, selection: Selection, done: (error?: unknown) => void) {
    const limits = checkLimits(typeof config.limits === 'function' ? config.limits(req) : config.limits)
    const reading = { multipart: true, charset: config.charsets.label, strictText: false, limits: driverLimits(limits) }
    this.#req = req
    this.#config = config
    this.#limits = limits
    this.#done = done
    this.#queue = new FieldQueue(
      sourceOf(req, config),
      reading,
      UPLOAD_LIMITS,
      (demand) => new FileStream(demand, limits.fileSize ?? Infinity, config.fileHwm),
    )
    this.#queue.onUpdate(() => this.#serve())
    this.#body = new BodyBuilder(limits, this.#queue.driver)
    this.#list = new FileList(req, selection)
    this.#files = new StoredFiles(req, config.storage)
    req.body = this.#body.body
  }

  start(): void {
    this.#queue.driver.start()
  }

  /** The answer has been sent, or the client has left. */
  responseClosed(): void {
    if (this.#state !== 'over') this.#stallTimer = watchForStall(this.#queue, () => this.#refuse(aborted()))
  }

  #serve(): void {
    const queue = this.#queue
    try {
      while (this.#state === 'reading' && queue.ending !== 'died' && this.#files.writing < MOST_WRITES) {
        const field = queue.shift()
        if (field === undefined) break
        this.#take(field)
      }
    } catch (error) {
      this.#fail(error)
    }
    if (this.#state === 'over' || queue.ending === undefined) return
    // A fault waits its turn behind the fields before it, so that the error does not depend on timing.
    if (queue.ending !== 'died' && (this.#state === 'filtering' || !queue.isEmpty)) return
    if (queue.ending !== 'complete') this.#refuse(queue.error)
    else if (queue.driver.plan?.boundary === undefined) this.#fail(emptyBody())
    else if (this.#files.writing === 0) {
      this.#close()
      this.#done()
    }
  }

  #take(field: AnyField<FileStream>): void {
    const { readName, readValue } = this.#config.charsets
    const name = readName(field.key)
    if (name === '') throw new MulterError('MISSING_FIELD_NAME')
    if (name.length > (this.#limits.fieldNameSize ?? Infinity)) throw new MulterError('LIMIT_FIELD_KEY')
    if (field.stream === undefined) this.#body.add(name, readValue(field.value))
    else this.#takeFile(name, field as FileField<FileStream>)
  }

  #takeFile(fieldname: string, { stream, filename, path, type }: FileField<FileStream>): void {
    const { charsets, preservePath, fileFilter } = this.#config
    const originalname = charsets.readName(preservePath ? path : filename)
    const file = { fieldname, originalname, encoding: this.#queue.reading?.file?.encoding, mimetype: type } as File
    const place = this.#list.reserve(fieldname)
    if (place === undefined) throw new MulterError('LIMIT_UNEXPECTED_FILE', fieldname, originalname)
    this.#unfilled.add(place)
    const refuse = (): void => this.#fail(new MulterError('LIMIT_FILE_SIZE', fieldname, originalname))
    stream.onTooLarge = refuse
    if (!fileFilter) {
      this.#store(file, stream, place)
      return
    }
    this.#filter(fileFilter, file, (isAccepted) => {
      if (isAccepted) this.#store(file, stream, place)
      else {
        this.#unfilled.delete(place)
        this.#list.vacate(place)
        stream.destroy()
      }
    })
  }

  /** The first verdict counts, but so does any error: many filters call back with `false` and then with one. */
  #filter(fileFilter: NonNullable<Options['fileFilter']>, file: File, decided: (isAccepted: boolean) => void): void {
    this.#state = 'filtering'
    new Promise<boolean | undefined>((resolve) => {
      const answer = (error: unknown, verdict?: boolean): void => (error ? this.#fail(error) : resolve(verdict))
      guard(() => fileFilter(this.#req, file, answer), answer)
    }).then((verdict) => {
      if (this.#state === 'over') return
      this.#state = 'reading'
      decided(Boolean(verdict))
      this.#queue.update()
    })
  }

  #store(file: File, stream: FileStream, place: File): void {
    const failed = (error: unknown): void => this.#fail(error)
    const stored = (whole: File): void => {
      this.#unfilled.delete(place)
      this.#list.fill(place, whole)
      this.#queue.update()
    }
    Object.defineProperty(file, 'stream', { value: stream, configurable: true })
    stream.on('error', failed)
    this.#files.store(file, stored, failed)
  }

  #refuse(fault: unknown): void {
    this.#fail(toMulterError(fault, this.#config.charsets.readName))
  }

  #close(): void {
    this.#state = 'over'
    clearInterval(this.#stallTimer)
  }

  #fail(error: unknown): void {
    if (this.#state === 'over') return
    this.#close()
    for (const place of this.#unfilled) this.#list.vacate(place)
    this.#files.undo((storageErrors) => {
      if (isObject(error)) Reflect.set(error, 'storageErrors', storageErrors)
      this.#done(error)
    })
    this.#queue.driver.stop(error)
  }
}
