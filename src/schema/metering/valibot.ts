// Meters a Valibot schema. A pipe keeps its steps in a closure, so no copy can stand in for them. The methods are
// therefore wrapped in place, and pass every call straight on unless its run has a meter.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../../core/check-options.js'
import { CHILDREN, type Costs, type Definition, ISSUE_COST, type Library, type Method, metered } from './part.js'

interface Dataset {
  value: unknown
  typed?: boolean
  issues?: object[] | undefined
}

interface Valibot extends Definition {
  /** Valibot derives one schema from another by spreading it, so a new part may hold the wrapper of an old one. */
  '~run': Method<Dataset, Dataset> & { part?: object; original?: Method<Dataset, Dataset> }
  async: boolean
  entries?: Definition
  getter?(value: unknown): unknown
}

const VALIBOT: Library<Dataset, Dataset> = {
  isPart: (value): value is Valibot => isObject(value) && '~run' in value && (value as Valibot).kind === 'schema',
  contextOf: (_, options) => options,
  valueIn: ({ value }) => value,
  countIssues: ({ issues }) => issues?.length ?? 0,
  hasFailed: ({ issues }) => issues !== undefined,
  fail: ({ value }, issues) => ({ value, typed: false, issues: issues.length > 0 ? issues : undefined }),
}

const schemas = new WeakSet<StandardSchemaV1>()

/** Wraps the schema's outermost parts, and gives it back. */
export function meteredValibot(schema: StandardSchemaV1): StandardSchemaV1 {
  if (schemas.has(schema)) return schema
  schemas.add(schema)
  // `toStandardJsonSchema` hides the schema that it is given, but shows its parts while it describes them.
  const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
  const overrideSchema = ({ valibotSchema }: { valibotSchema: object }): void => void wrap(valibotSchema)
  const libraryOptions = { typeMode: 'ignore', errorMode: 'ignore', overrideSchema }
  jsonSchema?.input({ target: 'draft-2020-12', libraryOptions })
  return wrap(schema)
}

/** Any other value than a part is left as it is. */
function wrap<Value>(value: Value): Value {
  if (!VALIBOT.isPart(value)) return value
  const part = value as object as Valibot
  const run = part['~run']
  if (run.part === part) return value
  const original = run.original ?? run
  const wrapper = metered(VALIBOT, part, part, original, () => prepare(part))
  Reflect.set(part, '~run', Object.assign(wrapper, { part, original }))
  return value
}

/** Wraps a part's children. An object looks for each of its members, and an async one makes promises for each. */
function prepare(part: Valibot): Costs {
  const { entries = {}, getter } = part
  const members = Object.values(entries)
  for (const child of [...members, ...CHILDREN.flatMap((name) => part[name])]) wrap(child)
  if (getter) {
    part.getter = (value) => {
      const schema = getter(value)
      return schema instanceof Promise ? schema.then(wrap) : wrap(schema)
    }
  }
  return { call: 8 + members.length * (part.async ? 20 : 2), issue: ISSUE_COST }
}
