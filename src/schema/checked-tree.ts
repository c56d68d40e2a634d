import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isObject, type Rule } from '../core/check-options.js'
import type { Leaf } from '../nest/containers.js'
import type { NestOptions } from '../nest/options.js'
import { Tree } from '../nest/tree.js'
import { Conversion } from './conversion.js'
import { invalidForm } from './invalid.js'
import { type Shape, shapeOf } from './shape.js'
import { Spelling } from './spelling.js'

export const SCHEMA: Rule = [
  'a Standard Schema',
  // ArkType's schemas are functions.
  (value) => (isObject(value) || typeof value === 'function') && '~standard' in value,
]

/** A {@link Tree} whose result is converted for a schema, and checked by it. */
export class CheckedTree<Output> {
  readonly #schema: StandardSchemaV1<unknown, Output>
  readonly #shape: Shape
  readonly #options: NestOptions
  readonly #tree: Tree
  /** What it takes to spell the keys of issues, which is worked out only if there are any. */
  #keys: string[] = []
  #from = 0

  /** The schema must have passed `SCHEMA`, and the options `NEST_RULES`. */
  constructor(schema: StandardSchemaV1<unknown, Output>, options: NestOptions) {
    this.#schema = schema
    this.#shape = shapeOf(schema)
    this.#options = options
    this.#tree = new Tree(options, true)
  }

  field(key: string, value: Leaf): void {
    this.#tree.field(key, value)
    this.#keys.push(key)
  }

  addSibling(key: string, value: Leaf): boolean {
    const added = this.#tree.addSibling(key, value)
    if (added) this.#keys.push(key)
    return added
  }

  beginAt(key: string, start: number): void {
    this.#tree.beginAt(key, start)
  }

  /** `from` must be the same for all the values of one result. */
  add(key: string, path: readonly string[], from: number, value: Leaf): void {
    this.#tree.add(key, path, from, value)
    this.#keys.push(key)
    this.#from = from
  }

  continues(path: readonly string[], from: number): boolean {
    return this.#tree.continues(path, from)
  }

  /** The schema's output, or `ERR_FORM_INVALID`. It is a promise only if the schema gives one. */
  take(): Output | Promise<Output> {
    const keys = this.#keys
    const from = this.#from
    this.#keys = []
    const conversion = new Conversion(this.#tree)
    const data = conversion.convert(this.#tree.takeUnfinished(), this.#shape)
    const settle = (result: StandardSchemaV1.Result<Output>): Output => {
      if (!result.issues) return result.value
      const spelling = new Spelling(keys, from, this.#options)
      throw invalidForm(
        Array.from(result.issues, ({ path: steps = [], message }) => {
          const path = Array.from(steps, (step) => (isObject(step) ? step.key : step))
          return { key: spelling.keyAt(path, data, conversion), path, message }
        }),
      )
    }
    const result = this.#schema['~standard'].validate(data)
    return 'then' in result ? result.then(settle) : settle(result)
  }
}
