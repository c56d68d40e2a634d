// Turns the shapes in which callers give fields into keys and values.
import { asBytes, kindOf } from './bytes.js'
import { BOOLEAN, FUNCTION, isObject, oneOf, type Rules } from './check-options.js'
import { quote } from './errors.js'

/** How objects and arrays become fields. */
export interface ShapeOptions {
  /** Writes objects and arrays as bracket keys. Default: `false`. */
  nested?: boolean | undefined
  /** With `nested`, writes `items[0].name` for `items[0][name]`. Default: `false`. */
  dots?: boolean | undefined
  /** With `nested`, `'merge'` writes `[]` for every index, as Rails expects. Default: `'each'`, which writes indices. */
  appends?: 'each' | 'merge' | undefined
  /** Sees each value, with its own name or index, before `toJSON` does, and returns what to write in its place. */
  replacer?: ((key: string, value: unknown) => unknown) | undefined
}

export const SHAPE_RULES: Rules = {
  nested: BOOLEAN,
  dots: BOOLEAN,
  appends: oneOf('each', 'merge'),
  replacer: FUNCTION,
}

type Visit = (key: string, value: unknown) => void

/** Visits the fields of an iterable or a record. */
export function eachField(fields: unknown, options: ShapeOptions, visit: Visit): void {
  if (isObject(fields) && Symbol.iterator in fields) {
    for (const item of fields as Iterable<unknown>) visitItem(item, options, visit)
  } else {
    const record = toRecord(fields)
    for (const key in record) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this spelling free in a for-in loop, and not hasOwn.
      if (Object.prototype.hasOwnProperty.call(record, key)) visitValue(key, record[key], options, visit)
    }
  }
}

/** Fields as something that gives items for {@link visitItem}, at once or in time. */
export function toItems(fields: unknown): object {
  return isObject(fields) && (Symbol.iterator in fields || isStream(fields)) ? fields : Object.entries(toRecord(fields))
}

/** Visits the fields of one `[key, value]`, `{ key, value }`, `{ key, stream }` or `{ key, file }`. */
export function visitItem(item: unknown, options: ShapeOptions, visit: Visit): void {
  if (Array.isArray(item) && item.length === 2) visitValue(toKey(item[0]), item[1], options, visit)
  else if (isObject(item) && 'key' in item && ('value' in item || 'stream' in item || 'file' in item)) {
    const { key, value, stream, file } = item as Record<string, unknown>
    visitValue(toKey(key), stream ?? file ?? value, options, visit)
  } else throw new TypeError(`Expected a field, as [key, value] or { key, value }, but got ${describe(item)}`)
}

function toRecord(fields: unknown): Record<string, unknown> {
  const record = throughToJson(fields)
  if (isRecord(record)) return record
  throw new TypeError(`Expected fields, as pairs or a plain object, but got ${describe(record)}`)
}

function toKey(key: unknown): string {
  if (typeof key === 'string') return key
  if (typeof key === 'number') return String(key)
  throw new TypeError(`Expected a key, as a string, but got ${kindOf(key)}`)
}

function visitValue(key: string, given: unknown, options: ShapeOptions, visit: Visit): void {
  const value = resolve(key, given, options)
  if (typeof value === 'string') visit(key, value)
  else if (options.nested) new NestedWalk(options, visit).walk(key, given, value)
  else if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const item = resolve(index, value[index], options)
      if (item !== undefined) visit(key, item)
    }
  } else if (value !== undefined) visit(key, value)
}

/** What is written in a value's place. */
function resolve(name: string | number, value: unknown, { replacer }: ShapeOptions): unknown {
  return throughToJson(replacer ? replacer(String(name), value) : value)
}

/** Bytes and streams are written as they are, and APIs agree on no one way to write a date. */
function throughToJson(value: unknown): unknown {
  if (!isObject(value) || !('toJSON' in value) || typeof value.toJSON !== 'function') return value
  return kindOf(value) === 'date' || asBytes(value) || isStream(value) ? value : value.toJSON()
}

/** Visits the values inside one object or array, under keys that spell their paths. */
class NestedWalk {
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

export function isStream(value: unknown): boolean {
  return isObject(value) && (Symbol.asyncIterator in value || 'getReader' in value)
}

/** By shape, since polyfills and other realms have their own `Blob`. */
export function isBlob(value: unknown): value is Blob {
  return isObject(value) && 'size' in value && 'arrayBuffer' in value
}

/** An object that is nothing but its properties: no instance of a class, and no iterable. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (!isObject(value) || Symbol.iterator in value || Symbol.asyncIterator in value) return false
  // Each realm has its own Object.prototype.
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null
}

function describe(value: unknown): string {
  const kind = kindOf(value)
  return kind === 'object' && !isRecord(value) ? 'an instance of a class without toJSON' : kind
}

/** A value as text or bytes. */
export function toWritable(key: string, value: unknown): string | Uint8Array {
  if (typeof value === 'string') return value
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value)
  const bytes = asBytes(value)
  if (bytes) return bytes
  const advice =
    isRecord(value) || Array.isArray(value) ? 'nested: true writes it as bracket keys' : 'a replacer can convert it'
  throw new TypeError(
    `The value of ${quote(key)} is not text, bytes, a number or a boolean, but ${describe(value)}; ${advice}`,
  )
}
