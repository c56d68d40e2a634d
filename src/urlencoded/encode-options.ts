import { BOOLEAN, checkOptions, oneOf, type Rules } from '../core/check-options.js'
import { Style } from './writer.js'

/** How keys and values are escaped. */
export interface EscapeOptions {
  /** `false` writes a space as `%20`. Default: `true`. */
  spaceAsPlus?: boolean | undefined
  /**
   * `'rfc3986'` keeps `A-Z a-z 0-9 - _ . ~`. `'whatwg'` keeps `*` in place of `~`, as `URLSearchParams` does.
   * Default: `'rfc3986'`.
   */
  escape?: 'rfc3986' | 'whatwg' | undefined
}

/** Options of `encode` and `encodeStream`. */
export interface EncodeOptions extends EscapeOptions {
  /** Writes objects and arrays as bracket keys. Default: `false`. */
  nested?: boolean | undefined
}

export const ESCAPE_RULES: Rules = { spaceAsPlus: BOOLEAN, escape: oneOf('rfc3986', 'whatwg') }
export const ENCODE_RULES: Rules = { ...ESCAPE_RULES, nested: BOOLEAN }

export function styleOf(options: EscapeOptions | undefined, rules: Rules): Style {
  if (options === undefined) return Style.Default
  checkOptions(options, rules)
  return (options.escape === 'whatwg' ? Style.Whatwg : 0) | (options.spaceAsPlus === false ? Style.EscapedSpace : 0)
}
