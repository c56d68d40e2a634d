import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isObject, type Rule } from '../core/check-options.js'
import type { FormIssue } from '../core/errors.js'
import { DEFAULT_DEPTH, type NestOptions } from '../nest/options.js'
import { Tree } from '../nest/tree.js'
import { Budget } from './budget.js'
import { Conversion } from './conversion.js'
import { invalidForm, LEFT_OUT } from './invalid.js'
import { runBounded } from './run.js'
import { type Shape, shapeOf } from './shape.js'
import { Spelling } from './spelling.js'

export const SCHEMA: Rule = [
  'a Standard Schema',
  // ArkType's schemas are functions.
  (value) => (isObject(value) || typeof value === 'function') && '~standard' in value,
]

/** A {@link Tree} whose result is converted for a schema, and checked by it. */
export class CheckedTree<Output> extends Tree {
  /** Whether any of its values is a file or a `JsonPart`. */
  hasAttachments = false
  /** They are needed to spell the keys of issues. */
  protected override keys: string[] = []
  readonly #schema: StandardSchemaV1<unknown, Output>
  readonly #shape: Shape
  readonly #options: NestOptions

  /** The schema must have passed `SCHEMA`, and the options `NEST_RULES`. */
  constructor(schema: StandardSchemaV1<unknown, Output>, options: NestOptions) {
    super(options, true)
    this.#schema = schema
    this.#shape = shapeOf(schema)
    this.#options = options
  }

  /** The schema's output, or `ERR_FORM_INVALID`. It is a promise only if the schema gives one. */
  override take(): Output | Promise<Output> {
    const { keys, firstSegment } = this
    this.keys = []
    const budget = new Budget(this.containers, this.mostContainers)
    const levels = (this.#options.depth ?? DEFAULT_DEPTH) + 1 - firstSegment
    const conversion = new Conversion(this, budget, levels, this.hasAttachments)
    const data = conversion.convert(this.takeUnfinished(), this.#shape)
    const settle = (result: StandardSchemaV1.Result<unknown>): Output => {
      if (!result.issues && conversion.issues.length === 0) return result.value as Output
      const spelling = new Spelling(keys, firstSegment, this.#options)
      throw invalidForm(spellIssues(result.issues ?? [], conversion, spelling, data))
    }
    const result = runBounded(this.#schema, data, keys.length, conversion, budget)
    return 'then' in result ? result.then(settle) : settle(result)
  }
}

/** The conversion's issues, and then the schema's. It is a generator, because an error has room for only so many. */
function* spellIssues(
  found: readonly StandardSchemaV1.Issue[],
  conversion: Conversion,
  spelling: Spelling,
  data: unknown,
): Generator<FormIssue> {
  const refused = new Set<string>()
  for (const { path, message } of conversion.issues) {
    refused.add(pathId(path))
    yield { key: spelling.keyAt(path, data, conversion), path, message }
  }
  for (const issue of found) {
    const path = Array.from(issue.path ?? [], (step) => (isObject(step) ? step.key : step))
    // At a refused place the schema saw only a placeholder, so its own issue there would mislead.
    if (issue === LEFT_OUT) yield LEFT_OUT
    else if (!refused.has(pathId(path)))
      yield { key: spelling.keyAt(path, data, conversion), path, message: issue.message }
  }
}

function pathId(path: readonly PropertyKey[]): string {
  return JSON.stringify(path.map(String))
}
