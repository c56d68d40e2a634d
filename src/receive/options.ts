import type { StandardSchemaV1 } from '@standard-schema/spec'
import { COUNT, checkOptions, FUNCTION, isObject, type Rule, type Rules, STRING } from '../core/check-options.js'
import { isRecord } from '../core/kinds.js'
import type { FileInfo } from '../format/tokenizer.js'
import { NEST_RULES, type NestOptions } from '../nest/options.js'
import type { QueryMap } from '../query/query-map.js'
import { type FileField, PARSER_RULES, type ParserOptions } from '../read/options.js'
import { KEEPING_LIMITS, type KeepingLimits } from '../read/text-budget.js'
import { SCHEMA } from '../schema/checked-tree.js'
import { ruleKey } from '../schema/place.js'
import { ACCEPT, type Accept } from './accept.js'

/** What the files under one key have to be. */
export interface FileRule {
  /** Media types, wildcards such as `image/*`, and extensions. A file is judged by its first 4 KiB. Default: any. */
  accept?: Accept | undefined
  /** Bytes of each file. Default: no bound but the limits. */
  maxBytes?: number | undefined
  /** Files under the key. Default: no bound but the limits. */
  maxCount?: number | undefined
}

/** A file that is about to be stored, or is being stored. */
export interface ArrivingFile extends FileInfo {
  key: string
}

export interface Progress {
  /** Bytes of the body so far, as they were sent. */
  bytes: number
  /** The Content-Length, if there is one. */
  total: number | undefined
  /** The file that is under way, if any. */
  file: ArrivingFile | undefined
}

/** Options of `receive`, whatever the store. Those of `nest` go with `schema`. */
export interface ReceiveOptions extends ParserOptions, NestOptions {
  /** The defaults are those of `collect`, except that `bodyBytes` is 1 GiB where files are not kept in memory. */
  limits?: KeepingLimits | undefined
  /** A rule for each key that may have files. `papers` covers `papers[3]`, and `items[].photo` every item's photo. */
  files?: Readonly<Record<string, FileRule>> | undefined
  /** Gives `upload.data`, as `validate` would. What it asks of files is checked before they are stored. */
  schema?: StandardSchemaV1 | undefined
  /** Is awaited before a byte of a file is stored. `form` is the text so far. `false` skips the file. */
  beforeFile?: ((file: ArrivingFile, form: QueryMap) => unknown) | undefined
  /** An algorithm, such as `'sha256'`. Each file gets a `hash`, in hex. Not in `formtap/web`. */
  hash?: string | undefined
  /** Is called as the body arrives. */
  onProgress?: ((progress: Progress) => unknown) | undefined
}

/** What a store function is told besides its file. */
export interface StoreContext {
  /** The text so far. */
  form: QueryMap
  /** Fires when the upload fails. */
  signal: AbortSignal
}

/** Reads the file's stream, and gives what is to be the file's `stored`. If it fails, it cleans up after itself. */
export type Save<Stream, Stored> = (field: FileField<Stream>, context: StoreContext) => Stored | PromiseLike<Stored>

/** A store of your own, with the way to undo it. */
export interface CustomStore<Stream, Stored, Removed = Stored> {
  save: Save<Stream, Stored>
  /** Removes a file that was stored, when the upload fails or is discarded. */
  remove?: ((stored: Removed) => unknown) | undefined
}

/** The choice of a store. `Directory` is `never` where there are no directories. */
export interface StoreOptions<Stream, Stored, Directory extends string, Removed = Stored> {
  /** Where files go. Default: `'memory'`. */
  store?: 'memory' | { directory: Directory } | Save<Stream, Stored> | CustomStore<Stream, Stored, Removed> | undefined
  /** For a `store` that is a function: removes a file that was stored, when the upload fails or is discarded. */
  remove?: ((stored: Removed) => unknown) | undefined
}

/** Keeps each file as a `File`. */
export interface InMemory extends ReceiveOptions {
  store?: 'memory' | undefined
}

/** Writes each file to the directory, which is made if it is missing. */
export interface InDirectory extends ReceiveOptions {
  store: { directory: string }
}

/** Gives each file to a function. */
export interface ByFunction<Stream, Stored> extends ReceiveOptions {
  store: Save<Stream, Stored>
  remove?: ((stored: Stored) => unknown) | undefined
}

/** The options once their types have done their work. */
export type AnyOptions = ReceiveOptions & StoreOptions<never, unknown, string, never>

const FILE_RULES: Rules = { accept: ACCEPT, maxBytes: COUNT, maxCount: COUNT }
const DIRECTORY: Rule = ['the path of a folder', (value) => typeof value === 'string' && value !== '']

function areFileRules(value: unknown): boolean {
  if (!isRecord(value) || !Object.values(value).every(isRecord)) return false
  for (const [key, rule] of Object.entries(value)) checkOptions(rule, FILE_RULES, `files.${key}.`)
  const keys = Object.keys(value)
  if (new Set(keys.map(ruleKey)).size < keys.length) {
    throw new TypeError('Two rules in "files" cover the same inputs; a rule covers every index of its key')
  }
  return true
}

/** An object with a `save` may be anybody's class, so only one without is held to a list of members. */
function isStore(value: unknown): boolean {
  if (!isObject(value)) return value === 'memory' || typeof value === 'function'
  const { save, remove, directory }: Partial<Record<string, unknown>> = value as Record<string, unknown>
  if (save !== undefined) checkOptions({ save, remove }, { save: FUNCTION, remove: FUNCTION }, 'store.')
  else if (directory !== undefined) checkOptions(value, { directory: DIRECTORY }, 'store.')
  return (save ?? directory) !== undefined
}

const RULES: Rules = {
  ...PARSER_RULES,
  ...NEST_RULES,
  limits: KEEPING_LIMITS,
  store: ["'memory', { directory }, a function or { save, remove }", isStore],
  remove: FUNCTION,
  files: ['an object with a rule, such as { maxBytes: 1000 }, for each key', areFileRules],
  schema: SCHEMA,
  beforeFile: FUNCTION,
  hash: STRING,
  onProgress: FUNCTION,
}

export function checkReceiveOptions(options: AnyOptions): void {
  checkOptions(options, RULES)
  if (options.remove && typeof options.store !== 'function') {
    throw new TypeError('The option "remove" is for a store that is a function')
  }
  for (const name in options) {
    if (name in NEST_RULES && !options.schema && options[name as keyof NestOptions] !== undefined) {
      throw new TypeError(`The option "${name}" is for a schema; without one, give it to nest`)
    }
  }
}

export function nestOptionsOf({ dots, appends, indices, depth, containers }: NestOptions): NestOptions {
  return { dots, appends, indices, depth, containers }
}
