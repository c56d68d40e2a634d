// What `formtap` and `formtap/web` both export.
export { encode, encodeComponent, type FieldsInit } from './encoder/encode.js'
export type { EncodeOptions, EscapeOptions } from './encoder/options.js'
export { FormError, type FormErrorCode } from './errors.js'
export type { NestedObject, NestedValue } from './query/branch.js'
export {
  type DecodeOptions,
  decode,
  decodeComponent,
  type FormText,
  get,
  getAll,
  has,
} from './query/decode.js'
export { type NestOptions, nest } from './query/nest.js'
export { QueryMap } from './query/query-map.js'
export { splitKey } from './query/split-key.js'
export { decodeBase64, encodeBase64 } from './streams/base64.js'
export { collect } from './streams/collect.js'
export { encodeStream, type StreamFieldsInit } from './streams/encode-stream.js'
export { FormParserStream } from './streams/form-parser-stream.js'
export type { CollectOptions, Field, FormSource, ParserOptions, StreamedField } from './streams/options.js'
export type { Handlers } from './tokenizer/machine.js'
export type { KeySelector, Limits, TextOptions, TokenizerOptions } from './tokenizer/options.js'
export { Tokenizer } from './tokenizer/tokenizer.js'
