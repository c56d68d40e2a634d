import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Keywords } from './json-schema.js'

export type Result = StandardSchemaV1.Result<unknown>

/** Asks a schema for its JSON Schema, with options that only its own library knows. */
export type Describe = (libraryOptions?: Record<string, unknown>) => Keywords

/** Gives the message of a value's first issue, if it has one. It runs no refinement or transform. */
export type Check = (value: unknown) => string | undefined

export interface Description {
  /** The JSON Schema of what a schema takes in. */
  root: Keywords
  checks: Check[]
}

export function checkBy(part: StandardSchemaV1): Check {
  const standard = part['~standard']
  return (value) => (standard.validate(value) as Result).issues?.[0].message
}
