import type { StandardSchemaV1 } from '@standard-schema/spec'
import { checkOptions, isObject } from '../core/check-options.js'
import { isBlob } from '../core/kinds.js'
import type { Attachment, Leaf } from '../nest/containers.js'
import { eachPair, type Pair } from '../nest/nest.js'
import { NEST_RULES, type NestOptions } from '../nest/options.js'
import type { QueryMap, Receiver } from '../query/query-map.js'
import { CheckedTree, SCHEMA } from './checked-tree.js'

const DEFAULTS: NestOptions = { dots: true }

/** What `receive` gives. */
interface Upload {
  readonly form: QueryMap
  discard(): Promise<void>
  /** @internal */
  replay(receiver: Receiver<Blob>): void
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
  const tree = new CheckedTree(schema, options ? { ...options, dots: options.dots ?? true } : DEFAULTS)
  if (isObject(form) && Symbol.iterator in form) addPairs(form as Iterable<Pair<Leaf>>, tree)
  else if (isObject(form) && 'replay' in form) (form as Upload).replay(tree)
  else throw new TypeError('validate takes a QueryMap, an upload, FormData or other pairs')
  return tree.take()
}

function addPairs(pairs: Iterable<Pair<Leaf>>, tree: CheckedTree<unknown>): void {
  const field = (key: string, value: Leaf): void => {
    if (!isUntouchedInput(value)) tree.field(key, value)
  }
  eachPair(pairs, { field }, isLeaf)
}

function isLeaf(value: unknown): value is Leaf {
  return typeof value === 'string' || isBlob(value)
}

/** What a browser sends for a file input in which nothing was chosen. */
function isUntouchedInput(value: Leaf): boolean {
  return typeof value !== 'string' && 'name' in value && value.name === '' && (value as Attachment).size === 0
}
