import type { Request } from 'express'
import type { File } from './types.js'

/** What a route takes, and where its files go: to `req.file`, or to `req.files` as one list or as lists by name. */
export interface Selection {
  shape: 'one' | 'list' | 'named'
  /** The most files under each name. Without it, any file is welcome. */
  counts: ReadonlyMap<string, number> | undefined
}

/** Keeps `req.file` or `req.files`. A file has its place from the start, so the order is that of the body. */
export class FileList {
  readonly #req: Request
  readonly #selection: Selection
  readonly #files: File[] | Record<string, File[]>
  readonly #taken = new Map<string, number>()

  constructor(req: Request, selection: Selection) {
    this.#req = req
    this.#selection = selection
    this.#files = selection.shape === 'named' ? Object.create(null) : []
    if (selection.shape !== 'one') req.files = this.#files
  }

  /** A place for a file, if the route takes one more under that name. */
  reserve(fieldname: string): File | undefined {
    const { counts } = this.#selection
    const taken = this.#taken.get(fieldname) ?? 0
    if (counts !== undefined && taken >= (counts.get(fieldname) ?? 0)) return undefined
    this.#taken.set(fieldname, taken + 1)
    const place = { fieldname } as File
    this.#listOf(fieldname).push(place)
    return place
  }

  fill(place: File, file: File): void {
    if (this.#selection.shape === 'one') this.#req.file = file
    else Object.assign(place, file)
  }

  vacate(place: File): void {
    const { fieldname } = place
    this.#taken.set(fieldname, (this.#taken.get(fieldname) as number) - 1)
    const list = this.#listOf(fieldname)
    list.splice(list.lastIndexOf(place), 1)
    if (list.length === 0 && !Array.isArray(this.#files)) delete this.#files[fieldname]
  }

  #listOf(fieldname: string): File[] {
    if (Array.isArray(this.#files)) return this.#files
    this.#files[fieldname] ??= []
    return this.#files[fieldname]
  }
}
