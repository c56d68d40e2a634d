import { Cost } from '../../core/pacer.js'
import { makeArraySparse, makeSparse } from '../../nest/sparse.js'
import type { Reader } from '../../read/reader.js'
import { MulterError } from './errors.js'
import { placeOf, type Step } from './keys.js'
import { FIELD_SIZE } from './limits.js'
import type { Limits } from './types.js'

type Value = string | Value[] | Holder

/** An object without a prototype, or an array that is only given indices, so a key such as `__proto__` is harmless. */
interface Holder {
  [step: Step]: Value | undefined
}

/** Unless their number is limited, all text fields together may take this many times the largest `fieldSize`. */
const ROOM_IN_VALUES = 128
/** Each level of a name counts as this many bytes, which is roughly the memory that it takes. */
const STEP_BYTES = 128
/** Gaps in arrays cost nothing here, but whoever loops over the body or writes it as JSON pays for each. */
const MOST_GAPS = 1_000_000
/** Past this gap, a sparse array takes less memory. */
const WIDE_GAP = 16
/** Longer arrays are not made sparse when they become objects, since copying them that way is slow. */
const LONG_LIST = 10_000
/** The default depth for a compressed body, where a few bytes can spell thousands of levels that each take memory. */
const COMPRESSED_DEPTH = 8

/** Builds `req.body` in multer's shapes. Unlike `nest` it does so field by field, since filters and engines read it. */
export class BodyBuilder {
  readonly body: Holder = Object.create(null)
  readonly #limits: Limits
  readonly #reader: Reader<unknown>
  #fieldsLeft: number
  #bytesLeft: number
  #gapsLeft: number

  constructor(limits: Limits, reader: Reader<unknown>) {
    const isCounted = typeof (limits.fields ?? limits.parts) === 'number'
    this.#limits = limits
    this.#reader = reader
    this.#fieldsLeft = limits.fields ?? Infinity
    this.#bytesLeft = isCounted ? Infinity : ROOM_IN_VALUES * Math.max(FIELD_SIZE, limits.fieldSize ?? 0)
    this.#gapsLeft = typeof limits.fieldArrayIndexLimit === 'number' ? Infinity : MOST_GAPS
  }

  add(key: string, value: string): void {
    const { path, list } = placeOf(key)
    this.#reader.pacer.spend(Cost.Property * path.length)
    this.#bytesLeft -= key.length + value.length + STEP_BYTES * path.length
    if (--this.#fieldsLeft < 0 || this.#bytesLeft < 0) throw new MulterError('LIMIT_FIELD_COUNT')
    this.#checkShape(key, path)
    let container = this.body
    for (let level = 1; level < path.length; level++) container = this.#enter(container, path[level - 1], path[level])
    try {
      put(container, path[path.length - 1], list, value)
    } catch {
      // `push` throws on an array that already has the largest possible index.
      throw new MulterError('INVALID_FIELD_NAME', key)
    }
  }

  #checkShape(key: string, path: Step[]): void {
    const { fieldNestingDepth, fieldArrayIndexLimit: index } = this.#limits
    const depth = fieldNestingDepth ?? (this.#reader.plan?.codings.length ? COMPRESSED_DEPTH : undefined)
    if (typeof depth === 'number' && key.split('[').length > depth + 1) {
      throw new MulterError('LIMIT_FIELD_NESTING', key)
    }
    if (typeof index === 'number' && path.some((step) => typeof step === 'number' && step > index)) {
      throw new MulterError('LIMIT_FIELD_ARRAY_INDEX', key)
    }
  }

  /** The container at `step`, made or remade so that it can hold `next`. */
  #enter(parent: Holder, step: Step, next: Step): Holder {
    let child = parent[step] ?? []
    if (typeof child === 'string') child = toObject({ '': child })
    else if (Array.isArray(child) && !this.#admitIndex(child, next)) child = toObject(child)
    parent[step] = child
    return child as Holder
  }

  #admitIndex(array: Value[], step: Step): boolean {
    if (typeof step === 'string') return false
    const gaps = Math.max(0, step - array.length)
    if (gaps > this.#gapsLeft) return false
    if (this.#gapsLeft !== Infinity) this.#gapsLeft -= gaps
    if (gaps > WIDE_GAP) makeArraySparse(array)
    return true
  }
}

/** Copies only the entries that exist, so an array with huge gaps is converted quickly. */
function toObject(entries: object): Holder {
  const object: Holder = Object.create(null)
  if (!Array.isArray(entries) || entries.length <= LONG_LIST) makeSparse(object)
  return Object.assign(object, entries)
}

function put(container: Holder, step: Step, list: boolean, value: string): void {
  const held = container[step]
  if (held === undefined) container[step] = list ? [value] : value
  else if (typeof held === 'string') container[step] = [held, value]
  else if (Array.isArray(held)) held.push(value)
  else put(held, '', false, value)
}
