// Runs a schema on a converted form, and bounds the time and memory that a costly form can make it take.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { stoppingEarly } from './arktype.js'
import { type Budget, tooManyValues } from './budget.js'
import type { Conversion } from './conversion.js'
import type { Result } from './description.js'
import { Meter } from './metering/meter.js'
import { withMeter } from './metering/part.js'
import { meteredValibot } from './metering/valibot.js'
import { meteredZod3 } from './metering/zod3.js'
import { meteredZod4 } from './metering/zod4.js'
import { runWatched } from './misses.js'
import { shapeOf } from './shape.js'
import { survey } from './survey.js'
import { isPlainZod, runSchema } from './zod.js'

/** A schema can afford the issues of this many values, sent or not. */
const MANY_VALUES = 20_000
/** A schema may parse text into more values, as with JSON, and it can afford those of this many characters. */
const MUCH_TEXT = 8000

/** `fields` is how many the form has. The result is a promise only if the schema gives one, or has to be watched. */
export function runBounded(
  schema: StandardSchemaV1,
  data: unknown,
  fields: number,
  { unplacedFiles: files, hasUncounted, characters }: Conversion,
  budget: Budget,
): Result | Promise<Result> {
  const size = budget.sizeWith(fields)
  const isPlain = isPlainZod(schema)
  // The code that Zod compiles for a synchronous run does not ask whether a member is there, which a watch has to see.
  const isSync = isPlain && files.length === 0
  const run = (start: () => Result | Promise<Result>, objects: object[] = []): Result | Promise<Result> =>
    files.length + objects.length > 0 ? runWatched(start, data, files, objects, budget) : start()

  const isCostly = size > MANY_VALUES || hasUncounted || (characters > MUCH_TEXT && !isPlain)
  if (!isCostly) return run(() => runSchema(schema, data, isSync))

  const metered = meteredSchema(schema)
  if (metered === undefined) {
    const { faults, undescribed } = survey(data, shapeOf(schema), budget)
    return faults ? { issues: faults } : run(() => runSchema(stoppingEarly(schema, data), data, isSync), undescribed)
  }

  const meter = new Meter(size, budget.scale)
  const unlessSpent = (result: Result): Result => {
    if (meter.isSpent) throw tooManyValues()
    return result
  }
  const result = run(() => withMeter(meter, () => runSchema(metered, data, isSync)))
  return 'then' in result ? result.then(unlessSpent) : unlessSpent(result)
}

/** A schema that does the same as this one and reports to a meter, or `undefined` if its library allows no such thing. */
function meteredSchema(schema: StandardSchemaV1): StandardSchemaV1 | undefined {
  const { vendor } = schema['~standard']
  if (vendor === 'valibot') return meteredValibot(schema)
  const copy = vendor === 'zod' ? meteredZod3(meteredZod4(schema)) : schema
  return copy === schema ? undefined : (copy as StandardSchemaV1)
}
