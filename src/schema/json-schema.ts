// Gets a schema's JSON Schema, and reduces its references and combinators to plain alternatives.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../core/check-options.js'
import { decodeComponent } from '../query/decode.js'

/** The keywords that decide how text is converted. */
export interface Keywords {
  $ref?: string
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
  allOf?: JsonSchema[]
  type?: string | string[] | undefined
  const?: unknown
  enum?: unknown[]
  format?: string
  properties?: Record<string, JsonSchema>
  patternProperties?: Record<string, JsonSchema>
  additionalProperties?: JsonSchema
  required?: string[]
  prefixItems?: JsonSchema[]
  items?: JsonSchema | JsonSchema[]
  additionalItems?: JsonSchema
  minItems?: number
  maxItems?: number
  maxLength?: number
  contentMediaType?: string
}

export type JsonSchema = Keywords | boolean

/** What makes each library write `{}` for a part such as a date, where it would give up on the whole. */
const LENIENT = new Map<string, Record<string, unknown>>([
  ['zod', { unrepresentable: 'any' }],
  ['valibot', { errorMode: 'ignore' }],
  ['arktype', { fallback: ({ base }: { base: unknown }) => base }],
])

/** The JSON Schema of what a schema takes in, or `undefined` if it offers none. */
export function jsonSchemaOf(schema: StandardSchemaV1): Keywords | undefined {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>
  for (const target of ['draft-2020-12', 'draft-07']) {
    try {
      return jsonSchema?.input({ target, libraryOptions: LENIENT.get(vendor) })
    } catch {
      // Throwing is the standard's way to say that a target is not supported.
    }
  }
  return undefined
}

/** The ways to satisfy a schema. `open` holds the schemas being expanded, so that a cycle ends. */
export function alternativesOf(schema: JsonSchema, root: Keywords, open: JsonSchema[] = []): Keywords[] {
  if (schema === false || open.includes(schema)) return []
  if (schema === true) return [{}]
  const expand = (part: JsonSchema): Keywords[] => alternativesOf(part, root, [...open, schema])
  const demands = (schema.allOf ?? []).map(expand)
  if (schema.$ref !== undefined) demands.push(expand(follow(schema.$ref, root)))
  for (const choices of [schema.anyOf, schema.oneOf]) if (choices) demands.push(choices.flatMap(expand))
  return demands.reduce((met, demand) => met.flatMap((one) => demand.map((other) => both(one, other))), [schema])
}

/** To a conversion, an integer is a number. */
export function typesOf({ type }: Keywords): string[] | undefined {
  return type === undefined ? undefined : [type].flat().map((name) => (name === 'integer' ? 'number' : name))
}

function both(one: Keywords, other: Keywords): Keywords {
  const types = typesOf(one)
  const otherTypes = typesOf(other)
  return {
    ...one,
    ...other,
    type: types && otherTypes ? types.filter((type) => otherTypes.includes(type)) : (types ?? otherTypes),
    properties: { ...one.properties, ...other.properties },
    required: [...(one.required ?? []), ...(other.required ?? [])],
  }
}

/** A reference that leads out of the document, or nowhere, allows anything. */
function follow(reference: string, root: Keywords): JsonSchema {
  const [document, ...steps] = reference.split('/')
  let target: unknown = document === '#' ? root : undefined
  for (const step of steps) {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~')
    // A reference is a URI, though not every library escapes it as one.
    const members = isObject(target) ? (target as Record<string, unknown>) : {}
    target = members[name] ?? members[decodeComponent(name, { spaceAsPlus: false })]
  }
  return (target as JsonSchema | undefined) ?? true
}
