// How Valibot calls its parts, and what those cost.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../../core/check-options.js'
import { childrenOf, type Definition, ISSUE_COST, type Layout, type Library } from './library.js'
import { wrap, wrapSchema } from './part.js'

interface Dataset {
  value: unknown
  typed?: boolean
  issues?: object[] | undefined
}

interface Part extends Definition {
  type: string
  async: boolean
  entries?: Definition
  getter?(value: unknown): Part | Promise<Part>
}

const PLAIN_KINDS = /^(string|number|boolean|bigint|date|file|null|picklist|enum|literal|optional|nullable|nullish)$/

const VALIBOT: Library<Part, Dataset, Dataset> = {
  method: '~run',
  // A cache would give the outcome of a run that gave up to the application's own calls.
  holderOf: (part) => ('cache' in part ? undefined : part),
  wrapLazy,
  guessLazy,
  layoutOf,
  contextOf: (_, options) => options,
  valueIn: ({ value }) => value,
  countIssues: ({ issues }) => issues?.length ?? 0,
  hasFailed: ({ issues }) => issues !== undefined,
  fail: ({ value }, issues) => ({ value, typed: false, issues: issues.length > 0 ? issues : undefined }),
}

/** For each result of `toStandardJsonSchema`, whether it can be metered. */
const described = new WeakMap<StandardSchemaV1, boolean>()

/** Wraps a schema, and says whether it can be metered. */
export function wrapValibot(schema: StandardSchemaV1): boolean {
  if (isPart(schema)) return wrapSchema(VALIBOT, schema)
  if (!described.has(schema)) {
    // `toStandardJsonSchema` hides the schema that it is given, but shows its parts while it describes them.
    const parts: Part[] = []
    const overrideSchema = ({ valibotSchema }: { valibotSchema: Part }): undefined => void parts.push(valibotSchema)
    const libraryOptions = { typeMode: 'ignore', errorMode: 'ignore', overrideSchema }
    const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
    jsonSchema?.input({ target: 'draft-2020-12', libraryOptions })
    const isWrapped = (part: Part): boolean => layoutOf(part).isPlain || wrapSchema(VALIBOT, part)
    described.set(schema, parts.length > 0 && parts.every(isWrapped))
  }
  return described.get(schema) === true
}

function isPart(value: unknown): value is Part {
  return isObject(value) && '~run' in value && 'kind' in value && value.kind === 'schema'
}

function wrapLazy(part: Part): void {
  const { getter } = part
  if (getter === undefined) return
  const wrapPart = (schema: Part): Part => {
    wrap(VALIBOT, schema)
    return schema
  }
  part.getter = (value) => {
    const schema = getter(value)
    return schema instanceof Promise ? schema.then(wrapPart) : wrapPart(schema)
  }
}

/** `message` and `fallback` keep a lazy part in a closure. Valibot's own JSON Schema asks for its child in this way too. */
function guessLazy({ getter, async }: Part): Part | undefined {
  try {
    const schema = async ? undefined : getter?.(undefined)
    return isPart(schema) ? schema : undefined
  } catch {
    return undefined
  }
}

function layoutOf(part: Part): Layout<Part> {
  const { type, async } = part
  const members = Object.values(part.entries ?? {}).filter(isPart)
  const children = childrenOf(part, isPart)
  const item = part.item ?? part.value ?? part.rest
  const isPlain = PLAIN_KINDS.test(type) && !async && !('fallback' in part || 'cache' in part)
  // An object deals with a missing member by itself, and does not call that part. An async one makes a further promise for each.
  const lookups = members.reduce((sum, member) => sum + ('fallback' in member ? 8 : 3), 0)
  const promises = async ? 18 * Math.max(0, members.length - 1) : 0
  // A picklist is searched from its start.
  const search = type === 'picklist' ? (part.options as unknown[]).length / 8 : 0
  return {
    members,
    children,
    item: isPart(item) ? item : undefined,
    key: part.key,
    isPlain,
    call: (type === 'optional' && part.default === undefined ? 0 : isPlain ? 5 : 8) + lookups + promises + search,
    issue: isPlain ? ISSUE_COST / 3 : ISSUE_COST,
  }
}
