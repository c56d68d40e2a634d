import type { StandardSchemaV1 } from '@standard-schema/spec'
import { checkOptions, isObject } from '../core/check-options.js'
import { isBlob } from '../core/kinds.js'
import { isJsonType } from '../format/json.js'
import { eachPair, type Pair } from '../nest/nest.js'
import { NEST_RULES, type NestOptions } from '../nest/options.js'
import type { FieldReceiver, QueryMap } from '../query/query-map.js'
import { CheckedTree, SCHEMA } from './checked-tree.js'
import { JsonPart, readJsonFiles } from './json.js'
import { placeInSchema } from './place.js'
import { isStandIn } from './stand-in.js'

const DEFAULTS: NestOptions = { dots: true }

/** What `receive` gives. */
interface Upload {
  readonly form: QueryMap
  discard(): Promise<void>
  /** @internal */
  replay(receiver: FieldReceiver<Blob>): void
}

/**
 * Nests a form, converts its text to the numbers, booleans and lists that a Standard Schema asks for, and gives the
 * schema's output. If the schema refuses, it rejects with `ERR_FORM_INVALID`, whose `issues` say where and why.
 */
export async function validate<Schema extends StandardSchemaV1>(
  form: Iterable<Pair<string | Blob>> | FormData | Upload,
  schema: Schema,
  options?: NestOptions,
): Promise<StandardSchemaV1.InferOutput<Schema>> {
  const [expected, isSchema] = SCHEMA
  if (!isSchema(schema)) throw new TypeError(`validate takes ${expected} as its second argument`)
  if (options !== undefined) checkOptions(options, NEST_RULES)
  const nesting = options ? { ...options, dots: options.dots ?? true } : DEFAULTS
  const tree = new CheckedTree(schema, nesting)
  const jsonFiles: [string, JsonPart][] = []
  const attach = (key: string, part: JsonPart | Blob): void => {
    tree.hasAttachments = true
    tree.field(key, part)
  }
  const field = (key: string, value: string | Blob): void => {
    if (typeof value === 'string') tree.field(key, value)
    else if (isUntouchedInput(value)) return
    else if (isJsonType(value.type) && !isStandIn(value) && placeInSchema(schema, key, nesting).takesJson) {
      const part = new JsonPart(value)
      jsonFiles.push([key, part])
      attach(key, part)
    } else attach(key, value)
  }
  const jsonField = (key: string, text: string): void => attach(key, new JsonPart(text))
  if (isObject(form) && Symbol.iterator in form)
    eachPair<string | Blob>(form as Iterable<Pair<string | Blob>>, { field, jsonField }, isLeaf)
  else if (isObject(form) && 'replay' in form) (form as Upload).replay({ field, jsonField })
  else throw new TypeError('validate takes a QueryMap, an upload, FormData or other pairs')
  if (jsonFiles.length > 0) await readJsonFiles(jsonFiles)
  return tree.take()
}

function isLeaf(value: unknown): value is string | Blob {
  return typeof value === 'string' || isBlob(value)
}

/** What a browser sends for a file input in which nothing was chosen. */
function isUntouchedInput(file: Blob): boolean {
  return 'name' in file && file.name === '' && file.size === 0
}
