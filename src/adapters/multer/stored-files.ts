import type { Request } from 'express'
import { nextTurn } from '#platform'
import { isObject } from '../../core/check-options.js'
import { guard } from './guard.js'
import type { File, StorageEngine } from './types.js'

/** How long to wait for the engine after a failure. A file that it stores later than this is still removed. */
const CLEAN_UP_MS = 2000
const REMOVALS_PER_TURN = 256

/** Gives one request's files to the storage engine, and removes them again if the upload fails. */
export class StoredFiles {
  readonly #req: Request
  readonly #engine: StorageEngine
  readonly #writing = new Set<File>()
  readonly #stored: File[] = []
  readonly #removalErrors: unknown[] = []
  #removals = 0
  #state: 'storing' | 'undoing' | 'undone' = 'storing'
  #onIdle: (() => void) | undefined

  constructor(req: Request, engine: StorageEngine) {
    this.#req = req
    this.#engine = engine
  }

  /** How many files the engine has yet to answer for. */
  get writing(): number {
    return this.#writing.size
  }

  /** Engines may call back more than once, as when one stream fails and another finishes. */
  store(file: File, stored: (file: File) => void, failed: (error: unknown) => void): void {
    let isStored = false
    const answer = (error?: unknown, info?: Partial<File>): void => {
      const wasWriting = this.#writing.delete(file)
      if (error) {
        if (wasWriting && this.#state !== 'storing') this.#removePartial(file)
        failed(error)
      } else if (!isStored) {
        isStored = true
        this.#keep({ ...file, ...info }, stored)
      }
      this.#checkIdle()
    }
    this.#writing.add(file)
    guard(() => this.#engine._handleFile(this.#req, file, answer), answer)
  }

  /** Removes every file, and calls back once with the errors of doing so. */
  undo(done: (errors: unknown[]) => void): void {
    const finish = (): void => {
      clearTimeout(timer)
      this.#state = 'undone'
      done(this.#removalErrors)
    }
    const timer = setTimeout(() => {
      for (const file of this.#writing) this.#removePartial(file)
      this.#writing.clear()
      finish()
    }, CLEAN_UP_MS)
    this.#state = 'undoing'
    this.#onIdle = finish
    this.#removeStored()
  }

  async #removeStored(): Promise<void> {
    this.#removals++
    for (const [at, file] of this.#stored.entries()) {
      if (at > 0 && at % REMOVALS_PER_TURN === 0) await nextTurn()
      this.#remove(file)
    }
    this.#removals--
    this.#checkIdle()
  }

  #keep(file: File, stored: (file: File) => void): void {
    if (this.#state === 'storing') {
      this.#stored.push(file)
      stored(file)
    } else this.#remove(file)
  }

  /** By multer's custom, an engine sets `path` once it has something to remove. */
  #removePartial(file: File): void {
    if (file.path) this.#remove(file)
  }

  #remove(file: File): void {
    let isAnswered = false
    const answer = (error: unknown): void => {
      if (isAnswered) return
      isAnswered = true
      if (isObject(error) && Object.isExtensible(error)) Object.assign(error, { file, field: file.fieldname })
      if (error) this.#removalErrors.push(error)
      this.#removals--
      this.#checkIdle()
    }
    this.#removals++
    guard(() => this.#engine._removeFile(this.#req, file, answer), answer)
  }

  #checkIdle(): void {
    if (this.#state === 'undoing' && this.#writing.size + this.#removals === 0) this.#onIdle?.()
  }
}
