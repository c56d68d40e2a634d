// Runs a schema on a converted form, and bounds the time and memory that a costly form can make it take.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isArkType, runStoppingEarly } from './arktype.js'
import { type Budget, tooManyValues } from './budget.js'
import type { Conversion } from './conversion.js'
import type { Result } from './description.js'
import { LEFT_OUT } from './invalid.js'
import { Meter } from './metering/meter.js'
import { isSkipMark, withMeter, wrapSchema } from './metering/part.js'
import { wrapValibot } from './metering/valibot.js'
import { isZod3, ZOD_3 } from './metering/zod3.js'
import { isZod4, ZOD_4 } from './metering/zod4.js'
import { runWatched } from './misses.js'
import { shapeOf } from './shape.js'
import { survey } from './survey.js'
import { isPlainZod, runSchema } from './zod.js'

/** Even a very wide schema can afford the issues of this many values, sent or not. */
const MANY_VALUES = 500
/** A schema may parse text into more values, as with JSON, and it can afford those of this many characters. */
const MUCH_TEXT = 1500

/** `fields` is how many the form has. The result is a promise only if the schema gives one, or has to be watched. */
export function runBounded(
  schema: StandardSchemaV1,
  data: unknown,
  fields: number,
  { unplacedFiles: files, hasUncounted, characters }: Conversion,
  budget: Budget,
): Result | Promise<Result> {
  const isPlain = isPlainZod(schema)
  // The code that Zod compiles for a synchronous run does not ask whether a member is there, which a watch has to see.
  const isSync = isPlain && files.length === 0
  const run = (start: () => Result | Promise<Result>, objects: object[] = []): Result | Promise<Result> =>
    files.length + objects.length > 0 ? runWatched(start, data, files, objects, budget) : start()

  const isCostly = budget.sizeWith(fields) > MANY_VALUES || hasUncounted || (characters > MUCH_TEXT && !isPlain)
  if (!isCostly) return run(() => runSchema(schema, data, isSync))

  if (!wrapParts(schema)) {
    const { faults, undescribed } = survey(data, shapeOf(schema), budget)
    if (faults) return { issues: faults }
    return run(
      () => (isArkType(schema) ? runStoppingEarly(schema, data) : runSchema(schema, data, isSync)),
      undescribed,
    )
  }

  const meter = new Meter(budget.scale)
  const settle = (result: Result): Result => {
    if (meter.isSpent) throw tooManyValues()
    if (!result.issues || !meter.hasGivenUp) return result
    return { issues: [...result.issues.filter((issue) => !isSkipMark(issue)), LEFT_OUT] }
  }
  const result = run(() => withMeter(meter, () => runSchema(schema, data, isSync)))
  return 'then' in result ? result.then(settle) : settle(result)
}

/** Makes a schema report to a meter, and says whether that can be done. */
function wrapParts(schema: StandardSchemaV1): boolean {
  if (isZod4(schema)) return wrapSchema(ZOD_4, schema)
  if (isZod3(schema)) return wrapSchema(ZOD_3, schema)
  return schema['~standard'].vendor === 'valibot' && wrapValibot(schema)
}
