import { isObject } from '../core/check-options.js'
import { quote } from '../core/errors.js'
import { isRecord } from '../core/kinds.js'
import type { ShapeOptions } from './encode-options.js'
import { resolve } from './writable.js'

export type Visit = (key: string, value: unknown) => void

/** Visits the values inside an object or an array, under keys that spell their paths. `given` resolved to `value`. */
export function walkNested(key: string, given: unknown, value: unknown, options: ShapeOptions, visit: Visit): void {
  const merges = options.appends === 'merge'
  const ancestors: unknown[] = []
  /** The keys visited so far, if appends merge. */
  const keys: string[] = []

  function walk(key: string, given: unknown, value: unknown): void {
    if (Array.isArray(value) || isRecord(value)) {
      // A cycle shows only in what was given, since `toJSON` makes a new object each time.
      const ancestor = isObject(given) ? given : value
      if (ancestors.includes(ancestor)) throw new TypeError(`The value of ${quote(key)} contains itself`)
      ancestors.push(ancestor)
      if (Array.isArray(value)) walkArray(key, value)
      else {
        for (const [name, member] of Object.entries(value)) {
          walk(childKey(key, name, options.dots === true), member, resolve(name, member, options))
        }
      }
      ancestors.pop()
    } else if (value !== undefined) {
      if (merges) keys.push(key)
      visit(key, value)
    }
  }

  function walkArray(key: string, array: unknown[]): void {
    // Indices are written without gaps, so that an array is read back as an array.
    let written = 0
    let previous: string[] = []
    for (const [index, given] of array.entries()) {
      const value = resolve(index, given, options)
      if (value === undefined) continue
      const start = keys.length
      walk(`${key}[${merges ? '' : written++}]`, given, value)
      if (keys.length === start) continue
      if (!startsElement(keys[start], `${key}[]`, previous)) {
        throw new TypeError(`The elements of ${quote(key)} cannot be told apart without indices; leave out appends`)
      }
      previous = keys.slice(start)
    }
  }

  walk(key, given, value)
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
