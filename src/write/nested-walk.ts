import { isObject } from '../core/check-options.js'
import { quote } from '../core/errors.js'
import { isRecord } from '../core/kinds.js'
import type { ShapeOptions } from './shape-options.js'
import { resolve } from './writable.js'

export type Visit = (key: string, value: unknown) => void

/** Visits the values inside one object or array, under keys that spell their paths. */
export class NestedWalk {
  readonly #options: ShapeOptions
  readonly #visit: Visit
  readonly #ancestors: unknown[] = []
  /** The keys visited so far, where appends merge. */
  readonly #keys: string[] = []

  constructor(options: ShapeOptions, visit: Visit) {
    this.#options = options
    this.#visit = visit
  }

  /** `value` is what `given` resolved to. A cycle shows in `given`, since `toJSON` makes a new object each time. */
  walk(key: string, given: unknown, value: unknown): void {
    if (Array.isArray(value) || isRecord(value)) {
      const ancestor = isObject(given) ? given : value
      if (this.#ancestors.includes(ancestor)) throw new TypeError(`The value of ${quote(key)} contains itself`)
      this.#ancestors.push(ancestor)
      if (Array.isArray(value)) this.#walkArray(key, value)
      else this.#walkRecord(key, value)
      this.#ancestors.pop()
    } else if (value !== undefined) {
      if (this.#options.appends === 'merge') this.#keys.push(key)
      this.#visit(key, value)
    }
  }

  #walkRecord(key: string, record: Record<string, unknown>): void {
    for (const [name, given] of Object.entries(record)) {
      this.walk(childKey(key, name, this.#options.dots === true), given, resolve(name, given, this.#options))
    }
  }

  #walkArray(key: string, array: unknown[]): void {
    const merges = this.#options.appends === 'merge'
    // Without gaps, so that an array is read back as an array.
    let written = 0
    let previous: string[] = []
    for (const [index, given] of array.entries()) {
      const value = resolve(index, given, this.#options)
      if (value === undefined) continue
      const start = this.#keys.length
      this.walk(`${key}[${merges ? '' : written++}]`, given, value)
      if (this.#keys.length === start) continue
      if (!startsElement(this.#keys[start], `${key}[]`, previous)) {
        throw new TypeError(`The elements of ${quote(key)} cannot be told apart without indices; leave out appends`)
      }
      previous = this.#keys.slice(start)
    }
  }
}

/** Whether a reader that merges appends sees an element begin at `key`, after one with the keys `previous`. */
function startsElement(key: string, element: string, previous: string[]): boolean {
  if (key.startsWith('[]', element.length)) return false
  if (key === element || previous.length === 0 || previous[0] === element) return true
  return previous.includes(key) && !key.includes('[]', element.length)
}

/** The key of an object's member. A name that cannot follow a dot goes in brackets. */
export function childKey(key: string, name: string, dots: boolean): string {
  return dots && key !== '' && name !== '' && !name.includes('.') ? `${key}.${name}` : `${key}[${name}]`
}
