// Tells apart the kinds of object that callers give.
import { kindOf } from './bytes.js'
import { isObject } from './check-options.js'

export function isStream(value: unknown): boolean {
  if (!isObject(value)) return false
  if (Symbol.asyncIterator in value || 'getReader' in value) return true
  // Node streams of older libraries cannot be iterated.
  return 'on' in value && 'pause' in value && 'pipe' in value && typeof value.pipe === 'function'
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

/** What an error calls a value. */
export function describeKind(value: unknown): string {
  const kind = kindOf(value)
  return kind === 'object' && !isRecord(value) ? 'an instance of a class without toJSON' : kind
}

/** The arrays and records in a value, itself included. It does not recurse, since depth may be unlimited. */
export function containersIn(root: unknown): object[] {
  const containers = [root].filter(isContainer)
  for (const container of containers) {
    for (const value of Object.values(container)) if (isContainer(value)) containers.push(value)
  }
  return containers
}

export function isContainer(value: unknown): value is object {
  return Array.isArray(value) || isRecord(value)
}
