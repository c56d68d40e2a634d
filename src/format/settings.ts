import { isThenable } from '../core/check-options.js'
import { ignore } from '../core/errors.js'
import type { FullLimits } from '../core/limits.js'
import { type Charset, findCharset, UTF8 } from '../text/charset.js'
import type { KeySelector, TokenizerOptions } from './options.js'

type Predicate = (key: string) => boolean

/** What a tokenizer goes by: options that have been checked, with their defaults filled in. */
export class Settings {
  declare readonly charset: Charset
  declare readonly strictText: boolean
  declare readonly strictEscapes: boolean
  declare readonly spaceAsPlus: boolean
  declare readonly latin1Heads: boolean
  declare readonly only: Predicate | undefined
  declare readonly stream: Predicate | undefined
  declare readonly onBytes: ((chunk: Uint8Array) => void) | undefined
  declare readonly signal: AbortSignal | undefined
  declare readonly limits: FullLimits

  /** A charset that the sender names beats the option. */
  constructor(options: TokenizerOptions, limits: FullLimits, overHttp = false, sent?: Charset) {
    this.charset = sent ?? (options.charset === undefined ? UTF8 : (findCharset(options.charset) as Charset))
    this.strictText = options.strictText ?? overHttp
    this.strictEscapes = options.strictEscapes ?? false
    this.spaceAsPlus = options.spaceAsPlus ?? true
    this.latin1Heads = options.latin1Heads ?? false
    this.only = toPredicate(options.only, 'only')
    this.stream = toPredicate(options.stream, 'stream')
    this.onBytes = options.onBytes && synchronous(options.onBytes, 'onBytes')
    this.signal = options.signal
    this.limits = limits
  }
}

export function toPredicate(selector: KeySelector | boolean | undefined, option: string): Predicate | undefined {
  if (!selector) return undefined
  if (selector === true) return () => true
  if (typeof selector === 'function') return synchronous(selector, option)
  const keys = new Set(selector)
  return (key) => keys.has(key)
}

/** A tokenizer cannot wait. It would take a promise for a yes, and the promise's rejection would end the process. */
function synchronous<Input, Result>(callback: (input: Input) => Result, option: string): (input: Input) => Result {
  return (input) => {
    const result = callback(input)
    if (!isThenable(result)) return result
    result.then(ignore, ignore)
    throw new TypeError(`The option "${option}" returned a promise, which cannot be awaited here; make it synchronous`)
  }
}
