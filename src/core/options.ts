import { type Charset, findCharset, UTF8 } from './charset.js'
import { BOOLEAN, COUNT, checkOptions, FUNCTION, isObject, OBJECT, type Rule, type Rules } from './check-options.js'

/** Some keys: a list of them, or a function that says whether a key is one. */
export type KeySelector = readonly string[] | ReadonlySet<string> | ((key: string) => boolean)

/** Limits are inclusive, and `Infinity` lifts one. Functions that take a whole text have none by default. */
export interface Limits {
  /** Decoded bytes of one key. Default: 8 KiB. */
  keyBytes?: number | undefined
  /** Decoded bytes of one value that is held as a string. Default: 32 MiB. */
  valueBytes?: number | undefined
  /** Fields, skipped ones too. Default: none, or 10,000,000 for HTTP; in `collect` 1,000,000, or 100,000 for HTTP. */
  fields?: number | undefined
  /**
   * Bytes of the body, before and after decompression. Default: none, or 1 GiB for HTTP; 32 MiB in `collect`
   * and for a compressed body.
   */
  bodyBytes?: number | undefined
}

/** How escapes and bytes become text. */
export interface TextOptions {
  /** Any WHATWG label but UTF-16. Default: `'utf-8'`. */
  charset?: string | undefined
  /** `false` reads `+` as itself. Default: `true`. */
  spaceAsPlus?: boolean | undefined
  /** Bytes that are not text are an error instead of U+FFFD. Default: `true` for HTTP, otherwise `false`. */
  strictText?: boolean | undefined
  /** A `%` without two hex digits is an error. Default: `false`. */
  strictEscapes?: boolean | undefined
}

/** What every reader takes. */
export interface ReadOptions extends TextOptions {
  /** The keys to deliver. Other values are skipped without being held. Default: all. */
  only?: KeySelector | undefined
  /** Sees the undecoded body, after decompression, and may keep each chunk. */
  onBytes?: ((chunk: Uint8Array) => void) | undefined
  /** See {@link Limits} for the defaults. */
  limits?: Limits | undefined
  /** Stops the reader, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined
}

/** Options of {@link Tokenizer}. */
export interface TokenizerOptions extends ReadOptions {
  /** The keys whose values arrive as bytes, piece by piece; `true` for all. Default: none. */
  stream?: KeySelector | boolean | undefined
}

export type FullLimits = Record<keyof Limits, number>

export const MiB: number = 1024 * 1024

export const NO_LIMITS: FullLimits = {
  keyBytes: Infinity,
  valueBytes: Infinity,
  fields: Infinity,
  bodyBytes: Infinity,
}
/** Keys stay below 16,384 characters, past which V8 hashes a string by its length alone. */
export const STREAMING_LIMITS: FullLimits = { ...NO_LIMITS, keyBytes: 8 * 1024, valueBytes: 32 * MiB }

/** The longest string that V8 can make. */
export const LONGEST_STRING: number = 2 ** 29 - 24

function isSelector(value: unknown): boolean {
  if (typeof value === 'function') return true
  return (Array.isArray(value) || value instanceof Set) && [...value].every((key) => typeof key === 'string')
}

const CHARSET: Rule = [
  'a label that TextDecoder takes, other than UTF-16',
  (value) => typeof value === 'string' && findCharset(value) !== undefined,
]
const LIMIT_RULES: Rules = { keyBytes: COUNT, valueBytes: COUNT, fields: COUNT, bodyBytes: COUNT }

export const TEXT_RULES: Rules = {
  charset: CHARSET,
  spaceAsPlus: BOOLEAN,
  strictText: BOOLEAN,
  strictEscapes: BOOLEAN,
}
export const READ_RULES: Rules = {
  ...TEXT_RULES,
  only: ['a list of keys or a function', isSelector],
  onBytes: FUNCTION,
  limits: OBJECT,
  signal: ['an AbortSignal', (value) => isObject(value) && 'throwIfAborted' in value],
}
export const TOKENIZER_RULES: Rules = {
  ...READ_RULES,
  stream: ['a list of keys, a function or true', (value) => typeof value === 'boolean' || isSelector(value)],
}

type Predicate = (key: string) => boolean

function toPredicate(selector: KeySelector | boolean | undefined): Predicate | undefined {
  if (!selector) return undefined
  if (selector === true) return () => true
  if (typeof selector === 'function') return selector
  const keys = new Set(selector)
  return (key) => keys.has(key)
}

/** Options, checked and with the defaults filled in. The request rules adjust them before the first byte. */
export class Settings {
  charset: Charset
  strictText: boolean
  readonly strictEscapes: boolean
  readonly spaceAsPlus: boolean
  readonly only: Predicate | undefined
  readonly stream: Predicate | undefined
  readonly onBytes: ((chunk: Uint8Array) => void) | undefined
  readonly signal: AbortSignal | undefined
  keyBytes = Infinity
  valueBytes = Infinity
  fields = Infinity
  bodyBytes = Infinity
  readonly #chosen: Limits | undefined

  constructor(options: TokenizerOptions, rules: Rules, defaults: FullLimits) {
    checkOptions(options, rules)
    this.charset = options.charset === undefined ? UTF8 : (findCharset(options.charset) as Charset)
    this.strictText = options.strictText ?? false
    this.strictEscapes = options.strictEscapes ?? false
    this.spaceAsPlus = options.spaceAsPlus ?? true
    this.only = toPredicate(options.only)
    this.stream = toPredicate(options.stream)
    this.onBytes = options.onBytes
    this.signal = options.signal
    this.#chosen = options.limits
    this.defaultTo(defaults)
  }

  /** Fills in the limits that the caller left unset. */
  defaultTo(defaults: FullLimits): void {
    const { keyBytes, valueBytes, fields, bodyBytes } = withLimits(defaults, this.#chosen)
    this.keyBytes = Math.min(keyBytes, LONGEST_STRING)
    this.valueBytes = Math.min(valueBytes, LONGEST_STRING)
    this.fields = fields
    this.bodyBytes = bodyBytes
  }
}

export function withLimits(defaults: FullLimits, chosen: Limits | undefined): FullLimits {
  if (chosen === undefined) return defaults
  checkOptions(chosen, LIMIT_RULES, 'limits.')
  return {
    keyBytes: chosen.keyBytes ?? defaults.keyBytes,
    valueBytes: chosen.valueBytes ?? defaults.valueBytes,
    fields: chosen.fields ?? defaults.fields,
    bodyBytes: chosen.bodyBytes ?? defaults.bodyBytes,
  }
}
