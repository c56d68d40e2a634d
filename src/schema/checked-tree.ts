import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isObject, type Rule } from '../core/check-options.js'
import type { FormError, FormIssue } from '../core/errors.js'
import type { Leaf } from '../nest/containers.js'
import { DEFAULT_DEPTH, type NestOptions } from '../nest/options.js'
import { Tree } from '../nest/tree.js'
import { Budget, DEFAULT_CONTAINERS } from './budget.js'
import { Conversion } from './conversion.js'
import { invalidForm } from './invalid.js'
import { JsonPart } from './json.js'
import { isWholeAt, sampleOf } from './sample.js'
import { type Shape, shapeOf } from './shape.js'
import { Spelling } from './spelling.js'

/** A form with fewer values cannot have enough issues to matter, and is spared the sampling. */
const FEW_VALUES = 200
/** About as many issues as an error has room for. */
const FIRST_FAULTS = 1000
/** A sample with this many is refused for any issue. A union reports only one, for all that it holds. */
const MOST_FAULTS = 32_000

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
  readonly #mostContainers: number
  #hasJsonParts = false

  /** The schema must have passed `SCHEMA`, and the options `NEST_RULES`. */
  constructor(schema: StandardSchemaV1<unknown, Output>, options: NestOptions) {
    this.#schema = schema
    this.#shape = shapeOf(schema)
    this.#options = options
    this.#mostContainers = options.containers ?? DEFAULT_CONTAINERS
    this.#tree = new Tree({ ...options, containers: this.#mostContainers }, true)
  }

  field(key: string, value: Leaf): void {
    if (value instanceof JsonPart) this.#hasJsonParts = true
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
    const options = this.#options
    const budget = new Budget(this.#tree.containers, this.#mostContainers)
    const levels = (options.depth ?? DEFAULT_DEPTH) + 1 - from
    const conversion = new Conversion(this.#tree, budget, levels, this.#hasJsonParts)
    const data = conversion.convert(this.#tree.takeUnfinished(), this.#shape)
    const isSmall = keys.length + budget.size < FEW_VALUES
    const check = (faults: number): Output | Promise<Output> => {
      const input = isSmall ? data : sampleOf(data, this.#shape, faults, new Budget(0, this.#mostContainers))
      const settle = (result: StandardSchemaV1.Result<Output>): Output | Promise<Output> => {
        if (!result.issues && conversion.issues.length === 0 && Object.is(input, data)) return result.value
        const found = result.issues ?? []
        const isSure = (issue: StandardSchemaV1.Issue): boolean =>
          Object.is(input, data) || isWholeAt(pathOf(issue), input, data)
        const sure = found.filter(isSure)
        const shown = sure.length > 0 || faults < MOST_FAULTS ? sure : found
        // A schema may forgive what looked like faults in the sample, and then it gets a longer one.
        if (shown.length + conversion.issues.length === 0 && !Object.is(input, data)) return check(2 * faults)
        throw refusal(shown, conversion, new Spelling(keys, from, options), input, data)
      }
      const result = this.#schema['~standard'].validate(input)
      return 'then' in result ? result.then(settle) : settle(result)
    }
    return check(FIRST_FAULTS)
  }
}

/** The error for the conversion's issues, and those that the schema found in `input`, which is `data` or a sample. */
function refusal(
  found: readonly StandardSchemaV1.Issue[],
  conversion: Conversion,
  spelling: Spelling,
  input: unknown,
  data: unknown,
): FormError {
  const refused = new Set(conversion.issues.map(({ path }) => pathId(path)))
  // A generator, because the error takes only as many as it has room for.
  function* issues(): Generator<FormIssue> {
    for (const { path, message } of conversion.issues)
      yield { key: spelling.keyAt(path, data, conversion), path, message }
    for (const issue of found) {
      const path = pathOf(issue)
      if (refused.has(pathId(path))) continue
      yield { key: spelling.keyAt(path, data, conversion), path, message: issue.message }
    }
  }
  return invalidForm(issues(), !Object.is(input, data))
}

function pathId(path: readonly PropertyKey[]): string {
  return JSON.stringify(path.map(String))
}

function pathOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return Array.from(path, (step) => (isObject(step) ? step.key : step))
}
