// What Valibot needs in order to be described in full.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isRecord } from '../core/kinds.js'
import { type Check, checkBy, type Describe } from './description.js'
import type { Keywords } from './json-schema.js'

interface ValibotContext {
  valibotSchema: ValibotSchema
  jsonSchema: Keywords
}

interface ValibotSchema extends StandardSchemaV1 {
  kind: string
  type: string
  default?: unknown
  pipe?: ValibotSchema[]
  entries?: Record<string, ValibotSchema>
  item?: ValibotSchema
  wrapped?: ValibotSchema
}

const VALIBOT_WRAPPERS = ['non_optional', 'non_nullable', 'non_nullish']
/** A lazy schema can make new wrappers whenever it is asked, so the search for them needs an end. */
const MOST_PASSES = 16

/**
 * Valibot writes `{}` for the wrappers that `required` and `nonNullable` make. So what they wrap is handed back to it
 * as definitions to refer to. Those may hold more wrappers, which take another pass.
 */
export function describeValibot(describe: Describe, found: Check[]): Keywords {
  const names = new Map<ValibotSchema, string>()
  for (let pass = 1; ; pass++) {
    const known = names.size
    const definitions = Object.fromEntries(Array.from(names, ([schema, name]) => [name, schema]))
    const overrideSchema = ({ valibotSchema, jsonSchema }: ValibotContext): Keywords | undefined => {
      const { type, wrapped } = valibotSchema
      if (wrapped === undefined || !VALIBOT_WRAPPERS.includes(type))
        return markValibot(valibotSchema, jsonSchema, found)
      if (!names.has(wrapped)) names.set(wrapped, `wrapped${names.size}`)
      const $ref = `#/$defs/${names.get(wrapped)}`
      return type === 'non_optional' ? { $ref } : { $ref, not: { type: 'null' } }
    }
    const root = describe({ errorMode: 'ignore', definitions, overrideSchema })
    if (names.size === known || pass === MOST_PASSES) return root
  }
}

/** Valibot does not show us a pipe itself, so each one is marked from the object or list that holds it. */
function markValibot(schema: ValibotSchema, keywords: Keywords, found: Check[]): Keywords {
  const { type, entries = {}, item } = schema
  for (const [name, entry] of Object.entries(entries)) markPipe(entry, keywords.properties?.[name], found)
  if (item) markPipe(item, keywords.items, found)
  if (type === 'union' || type === 'variant') keywords.triedInTurn = type === 'union'
  return 'fallback' in schema ? { ...keywords, fallback: true, undecided: true } : keywords
}

function markPipe(schema: ValibotSchema, keywords: Keywords['items'], found: Check[]): void {
  const piped = schema.pipe ? schema : schema.wrapped
  if (!piped?.pipe || !isRecord(keywords)) return
  keywords.fallback = 'fallback' in schema || 'fallback' in piped
  // Valibot checks a default as it would a value that was sent.
  keywords.undecided = schema.default !== undefined || 'fallback' in schema
  if (isPlain(piped)) keywords.check = found.push(checkBy(piped)) - 1
}

/** Whether it is a string, a number, or an action on one that runs no function of the user's. */
function isPlain({ kind, type, pipe = [] }: ValibotSchema): boolean {
  const isOwn = kind === 'schema' ? type === 'string' || type === 'number' : !/check|guard|transform|json/.test(type)
  return isOwn && pipe.every(isPlain)
}
