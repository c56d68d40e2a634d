import type { RequestHandler } from 'express'
import { keepSpecimens } from '../../specimens.js'
import { callNext } from '../express/next.js'
import { hasBody } from '../express/request.js'
import { checkCharsets } from './charsets.js'
import { type DiskStorageOptions, diskStorage } from './disk-storage.js'
import { type ErrorCode, MulterError } from './errors.js'
import type { Selection } from './file-list.js'
import { checkLimits } from './limits.js'
import { memoryStorage } from './memory-storage.js'
import type { Field, FileFilterCallback, Limits, Options, StorageEngine } from './types.js'
import { type Config, MulterUpload } from './upload.js'

export type { DiskStorageOptions, ErrorCode, Field, FileFilterCallback, Limits, Options, StorageEngine }
export { diskStorage, MulterError, memoryStorage }

/** Each method makes middleware that puts text fields in `req.body`, and refuses the files that it does not name. */
export interface Multer {
  /** One file, in `req.file`. */
  single(name: string): RequestHandler
  /** Files under one name, as a list in `req.files`. */
  array(name: string, maxCount?: number): RequestHandler
  /** Files under several names, as lists by name in `req.files`. */
  fields(fields: readonly Field[]): RequestHandler
  /** No files. */
  none(): RequestHandler
  /** Files under any name, as a list in `req.files`. */
  any(): RequestHandler
}

const MULTIPART = /^\s*multipart\//i

function middleware(config: Config, shape: Selection['shape'], fields?: readonly Field[]): RequestHandler {
  const counts = fields?.map(
    ({ name, maxCount }) => [name, typeof maxCount === 'number' ? maxCount : Infinity] as const,
  )
  const selection = { shape, counts: counts && new Map(counts) }
  return function multerMiddleware(req, res, next): void {
    if (!MULTIPART.test(req.headers['content-type'] ?? '') || !hasBody(req)) next()
    else callNext(next, (done) => new MulterUpload(req, res, config, selection, done))
  }
}

function configure(options: Options): Config {
  if (typeof options !== 'object' || options === null) throw new TypeError('Expected object for argument options')
  // Each option is read by name, because spreading would miss the methods of a class's instance.
  const { dest, limits, fileFilter, streamHandler, preservePath, highWaterMark, fileHwm } = options
  if (typeof limits !== 'function') checkLimits(limits)
  if (streamHandler !== undefined && typeof streamHandler !== 'function') {
    throw new TypeError('Expected streamHandler to be a function')
  }
  checkCharsets(options)
  const { defCharset, defParamCharset } = options
  const storage = options.storage || (dest ? diskStorage({ destination: dest }) : memoryStorage())
  return {
    storage,
    defCharset,
    defParamCharset,
    limits,
    fileFilter,
    streamHandler,
    preservePath,
    highWaterMark,
    fileHwm,
  }
}

/** Reads `multipart/form-data` for Express, in place of multer. */
function multer(options: Options = {}): Multer {
  const config = configure(options)
  const methods: Multer = {
    single: (name) => middleware(config, 'one', [{ name, maxCount: 1 }]),
    array: (name, maxCount) => middleware(config, 'list', [{ name, maxCount }]),
    fields: (fields) => middleware(config, 'named', fields),
    none: () => middleware(config, 'one', []),
    any: () => middleware(config, 'list'),
  }
  // The options and the methods share one object, because programs read and set `upload.storage` and `upload.limits`.
  return Object.assign(config, methods)
}

Object.assign(multer, { diskStorage, memoryStorage, MulterError })

// For `multer.diskStorage`, `multer.Options` and the like after a default import.
declare namespace multer {
  export type { DiskStorageOptions, ErrorCode, Field, FileFilterCallback, Limits, Multer, Options, StorageEngine }
  export { diskStorage, MulterError, memoryStorage }
}

export default multer

keepSpecimens()
