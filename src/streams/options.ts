import { OBJECT, type Rules } from '../core/check-options.js'
import { type KeySelector, type ReadOptions, TOKENIZER_RULES } from '../core/options.js'
import { DECODE_RULES, type DecodeOptions } from '../query/decode.js'
import type { FetchMessage, HeadersLike } from '../request/message.js'
import type { ByteSource } from './source.js'

/** What a form can be read from: an HTTP message, a Node or Web stream, or any iterable of bytes or strings. */
export type FormSource = ByteSource | FetchMessage

/** What the `stream` option takes. */
export type StreamSelector = KeySelector | boolean | undefined

interface HeadersOption {
  /** Applies the request rules to a bare stream. Default: the message's own, if the source is one. */
  headers?: HeadersLike | undefined
}

/** Options of `fields`, `FormParser` and `FormParserStream`. */
export interface ParserOptions<Selector extends StreamSelector = StreamSelector> extends ReadOptions, HeadersOption {
  /** The keys whose values arrive as streams of bytes; `true` for all. Default: none. */
  stream?: Selector | ((key: string) => boolean)
}

/** Options of `collect`. */
export interface CollectOptions extends DecodeOptions, HeadersOption {}

export const PARSER_RULES: Rules = { ...TOKENIZER_RULES, headers: OBJECT }
export const COLLECT_RULES: Rules = { ...DECODE_RULES, headers: OBJECT }

/** A key and its value. */
export interface Field {
  key: string
  value: string
}

/** A key chosen by the `stream` option, and the percent-decoded bytes of its value. */
export interface StreamedField<Stream> {
  key: string
  stream: Stream
  value?: undefined
}

/** What a reader gives: plain fields, and streamed ones too if it has the `stream` option. */
export type FieldOf<Selector extends StreamSelector, Stream> = [Selector] extends [undefined | false]
  ? Field
  : (Field & { stream?: undefined }) | StreamedField<Stream>
