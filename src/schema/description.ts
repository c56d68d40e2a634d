import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Keywords } from './json-schema.js'

export type Result = StandardSchemaV1.Result<unknown>

/** Asks a schema for its JSON Schema, with options that only its own library knows. */
export type Describe = (libraryOptions?: Record<string, unknown>) => Keywords
