// Turns the shapes in which callers give fields into keys and values.
import { asBytes, kindOf } from './bytes.js'
import { isObject } from './check-options.js'
import { quote } from './errors.js'

type Visit = (key: string, value: unknown) => void

/** Visits the fields of an iterable or a record. */
export function eachField(fields: unknown, nested: boolean, visit: Visit): void {
  if (isObject(fields) && Symbol.iterator in fields) {
    for (const item of fields as Iterable<unknown>) visitItem(item, nested, visit)
  } else if (isRecord(fields)) {
    for (const key of Object.keys(fields)) visitValue(key, fields[key], nested, visit)
  } else {
    throw new TypeError(`Expected fields, as pairs or a record, but got ${kindOf(fields)}`)
  }
}

/** Visits the fields of one `[key, value]`, `{ key, value }` or `{ key, stream }`. */
export function visitItem(item: unknown, nested: boolean, visit: Visit): void {
  if (Array.isArray(item) && item.length === 2) visitValue(toKey(item[0]), item[1], nested, visit)
  else if (isObject(item) && 'key' in item) {
    const { key, value, stream } = item as { key: unknown; value?: unknown; stream?: unknown }
    visitValue(toKey(key), stream ?? value, nested, visit)
  } else throw new TypeError(`Expected a field, as [key, value] or { key, value }, but got ${kindOf(item)}`)
}

function toKey(key: unknown): string {
  if (typeof key === 'string') return key
  if (typeof key === 'number') return String(key)
  throw new TypeError(`Expected a key, as a string, but got ${kindOf(key)}`)
}

function visitValue(key: string, value: unknown, nested: boolean, visit: Visit): void {
  if (typeof value === 'string') visit(key, value)
  else if (nested) visitNested(key, value, visit, [])
  else for (const item of Array.isArray(value) ? value : [value]) if (item !== undefined) visit(key, item)
}

function visitNested(key: string, value: unknown, visit: Visit, ancestors: unknown[]): void {
  if (!Array.isArray(value) && !isRecord(value)) {
    if (value !== undefined) visit(key, value)
    return
  }
  if (ancestors.includes(value)) throw new TypeError(`The value of ${quote(key)} contains itself`)
  ancestors.push(value)
  // Without its gaps, so that an array is read back as an array.
  const children = Array.isArray(value) ? value.filter((item) => item !== undefined) : value
  for (const [name, child] of Object.entries(children)) visitNested(`${key}[${name}]`, child, visit, ancestors)
  ancestors.pop()
}

/** An object that is nothing but its properties: not a date, a promise, bytes, a collection or a stream. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (!isObject(value)) return false
  if (Symbol.iterator in value || Symbol.asyncIterator in value) return false
  return value.constructor === Object || Object.prototype.toString.call(value) === '[object Object]'
}

/** A value as text or bytes. */
export function toWritable(key: string, value: unknown): string | Uint8Array {
  if (typeof value === 'string') return value
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value)
  const bytes = asBytes(value)
  if (bytes) return bytes
  const advice = isRecord(value) || Array.isArray(value) ? '; nested: true writes it as bracket keys' : ''
  throw new TypeError(
    `The value of ${quote(key)} is not text, bytes, a number or a boolean, but ${kindOf(value)}${advice}`,
  )
}
