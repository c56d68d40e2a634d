// What `formtap` and `formtap/web` both export.

export { FormError, type FormErrorCode, type FormIssue } from './core/errors.js'
export type { Limits } from './core/limits.js'
export type { KeySelector, TextOptions, TokenizerOptions } from './core/options.js'
export type { FileInfo, Handlers } from './core/tokenizer.js'
export type { NestedObject, NestedValue } from './nest/branch.js'
export { nest } from './nest/nest.js'
export type { DialectOptions, NestOptions } from './nest/options.js'
export { splitKey } from './nest/split-key.js'
export {
  type DecodeOptions,
  decode,
  decodeComponent,
  type FormText,
  get,
  getAll,
  has,
} from './query/decode.js'
export { QueryMap } from './query/query-map.js'
export { collect } from './read/collect.js'
export type {
  AnyField,
  CollectOptions,
  Field,
  FileField,
  FormSource,
  ParserOptions,
  StreamedField,
} from './read/options.js'
export type { KeepingLimits } from './read/text-budget.js'
export { FormParserStream } from './read/web/form-parser-stream.js'
export type { Row } from './rows/row-builder.js'
export { type RowsOptions, rows, type Table } from './rows/rows.js'
export { validate } from './schema/validate.js'
export type { ByFunction, InMemory, ReceiveOptions } from './store/options.js'
export type { Upload, UploadedFile } from './store/upload.js'
export { encode, encodeComponent, type FieldsInit } from './urlencoded/encode.js'
export type { EncodeOptions, EscapeOptions } from './urlencoded/encode-options.js'
export { Tokenizer } from './urlencoded/tokenizer.js'
export { decodeBase64, encodeBase64 } from './write/base64.js'
export { encodeMultipart, type MultipartBody } from './write/encode-multipart.js'
export { encodeStream, type StreamFieldsInit } from './write/encode-stream.js'
