// A schema reports each member that each object lacks, and cannot be told to stop. So a small form of many empty rows
// would cost it millions of issues. Such a form is tried first with only its beginning, which is enough to refuse it.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../core/check-options.js'
import { Budget } from './budget.js'
import { memberOf, sampleOf } from './sample.js'
import { shapeOf } from './shape.js'

/** About as many issues as an error has room for. */
const FIRST_FAULTS = 1000
/** Fewer may come from a rule across fields, such as a total, which only the sample breaks. */
const CONVINCING_ISSUES = 100
/** A sample with this many is refused for any issue, since a union reports only one for all that it holds. */
const MOST_FAULTS = 32_000

/** A schema's result. It is partial if the schema refused a sample, and never saw the rest. */
export type Verdict<Output> = StandardSchemaV1.Result<Output> | (StandardSchemaV1.FailureResult & { isPartial: true })

/** Runs the schema on ever longer samples, until it refuses one or has seen all the data. */
export function checkInSamples<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  data: unknown,
  mostContainers: number,
  faults: number = FIRST_FAULTS,
): Verdict<Output> | Promise<Verdict<Output>> {
  const sample = sampleOf(data, shapeOf(schema), faults, new Budget(0, mostContainers))
  const result = schema['~standard'].validate(sample)
  if (Object.is(sample, data)) return result
  const judge = ({ issues = [] }: StandardSchemaV1.Result<Output>): Verdict<Output> | Promise<Verdict<Output>> => {
    const likely = issues.filter((issue) => isWholeAt(pathOf(issue), sample, data))
    if (likely.length >= CONVINCING_ISSUES || (issues.length > 0 && faults >= MOST_FAULTS)) {
      return { issues: likely.length > 0 ? likely : issues, isPartial: true }
    }
    // The schema forgave what looked like faults, or objected only to the sample being short.
    return checkInSamples(schema, data, mostContainers, 2 * faults)
  }
  return 'then' in result ? result.then(judge) : judge(result)
}

export function pathOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return Array.from(path, (step) => (isObject(step) ? step.key : step))
}

/** Whether the value at a path is whole in the sample, so that an issue with it is an issue with the data too. */
function isWholeAt(path: readonly PropertyKey[], sample: unknown, data: unknown): boolean {
  return Object.is(path.reduce(memberOf, sample), path.reduce(memberOf, data))
}
