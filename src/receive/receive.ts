import { quote } from '../core/errors.js'
import { byHeaders, type DefaultLimits } from '../http/plan.js'
import { COLLECTING, STREAMING } from '../read/default-limits.js'
import type { OpenStream } from '../read/streamed-value.js'
import type { Source } from '../sources/source.js'
import { Arrivals } from './arrivals.js'
import type { Hash } from './incoming-file.js'
import { type AnyOptions, checkReceiveOptions } from './options.js'
import { Reception } from './reception.js'
import { customStore, MEMORY_STORE, type Store } from './stores.js'
import type { Upload } from './upload.js'

/** What `receive` needs of its entry point. `formtap/web` has only streams. */
export interface Runtime {
  openStream: OpenStream<unknown>
  directoryStore?(directory: string): Store
  createHash?(algorithm: string): Hash
}

const { bodyBytes } = STREAMING.http
const STORING: DefaultLimits = {
  bare: { ...COLLECTING.bare, bodyBytes },
  http: { ...COLLECTING.http, bodyBytes },
  compressed: COLLECTING.compressed,
}

/** `receive`, for either entry point and for adapters. Every error is a rejection, even that of making the source. */
export function receiveFrom(
  makeSource: () => Source,
  options: AnyOptions,
  runtime: Runtime,
  makePlanner: typeof byHeaders = byHeaders,
): Promise<Upload<object>> {
  try {
    checkReceiveOptions(options)
    const store = chooseStore(options, runtime)
    const { headers, multipart = true, inflate, limits } = options
    const planner = makePlanner({ headers, multipart, inflate, limits }, store === MEMORY_STORE ? COLLECTING : STORING)
    const arrivals = new Arrivals(makeSource(), planner, options, chooseHash(options.hash, runtime))
    return new Reception(arrivals, store, options).run()
  } catch (error) {
    return Promise.reject(error)
  }
}

function chooseStore({ store = 'memory', remove }: AnyOptions, { openStream, directoryStore }: Runtime): Store {
  if (store === 'memory') return MEMORY_STORE
  if (typeof store === 'function') return customStore({ save: store, remove }, openStream)
  if ('save' in store) return customStore(store, openStream)
  if (!directoryStore) throw new TypeError('formtap/web cannot store in a directory')
  return directoryStore(store.directory)
}

/** The algorithms that have been tried. A wrong one has to show at once, and not only when a file comes. */
const algorithms = new Set<string>()

function chooseHash(algorithm: string | undefined, { createHash }: Runtime): (() => Hash) | undefined {
  if (algorithm === undefined) return undefined
  if (!createHash) throw new TypeError('formtap/web has no "hash" option, since the Web cannot hash a stream')
  try {
    if (!algorithms.has(algorithm)) createHash(algorithm)
  } catch (cause) {
    throw new TypeError(`The option "hash" must be an algorithm such as 'sha256', not ${quote(algorithm)}`, { cause })
  }
  algorithms.add(algorithm)
  return () => createHash(algorithm)
}
