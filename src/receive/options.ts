import { checkOptions, FUNCTION, isObject, type Rules } from '../core/check-options.js'
import { READ_RULES, type ReadOptions } from '../format/options.js'
import type { MessageOptions } from '../http/plan.js'
import { type FileField, MESSAGE_RULES } from '../read/options.js'
import { KEEPING_LIMITS, type KeepingLimits } from '../read/text-budget.js'
import { functionStore, MEMORY_STORE, type Store } from './store.js'

/** Options of `receive`, whatever the store. */
export interface ReceiveOptions extends ReadOptions, MessageOptions {
  /** The defaults are those of `collect`, but that `bodyBytes` is 1 GiB where files are not kept in memory. */
  limits?: KeepingLimits | undefined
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
  /** Reads the file's stream, and gives what is to be the file's `stored`. If it fails, it cleans up after itself. */
  store: (field: FileField<Stream>) => Stored | PromiseLike<Stored>
  /** Removes a file that was stored, when the upload fails or is discarded. */
  remove?: ((stored: Stored) => unknown) | undefined
}

const RULES: Rules = {
  ...READ_RULES,
  ...MESSAGE_RULES,
  limits: KEEPING_LIMITS,
  store: [
    "'memory', { directory } or a function",
    (value) =>
      value === 'memory' ||
      typeof value === 'function' ||
      (isObject(value) && 'directory' in value && typeof value.directory === 'string' && value.directory !== ''),
  ],
  remove: FUNCTION,
}

/** Checks the options, and gives the store that they choose. */
export function chooseStore<Stream>(
  options: ReceiveOptions & Partial<Record<'store' | 'remove', unknown>>,
  inDirectory: ((directory: string) => Store<Stream, object>) | undefined,
): Store<Stream, object> {
  checkOptions(options, RULES)
  const { store, remove } = options as ByFunction<Stream, unknown>
  if (typeof store === 'function') return functionStore(store, remove)
  if (remove) throw new TypeError('The option "remove" is for a store that is a function')
  if (!isObject(store)) return MEMORY_STORE
  if (!inDirectory) throw new TypeError('formtap/web cannot store in a directory')
  return inDirectory((store as InDirectory['store']).directory)
}
