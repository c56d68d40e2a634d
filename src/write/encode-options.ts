import { BOOLEAN, checkOptions, oneOf, type Rules } from '../core/check-options.js'
import { Style } from '../urlencoded/writer.js'
import { SHAPE_RULES, type ShapeOptions } from './shape-options.js'

/** How keys and values are escaped. */
export interface EscapeOptions {
  /** `false` writes a space as `%20`. Default: `true`. */
  spaceAsPlus?: boolean | undefined
  /**
   * `'rfc3986'` keeps `A-Z a-z 0-9 - _ . ~`. `'whatwg'` keeps `*` in place of `~`, as `URLSearchParams` does.
   * `'php'` keeps neither, as `urlencode` and `http_build_query` do. Default: `'rfc3986'`.
   */
  escape?: 'rfc3986' | 'whatwg' | 'php' | undefined
}

/** Options of `encode` and `encodeStream`. */
export interface EncodeOptions extends EscapeOptions, ShapeOptions {}

export const ESCAPE_RULES: Rules = { spaceAsPlus: BOOLEAN, escape: oneOf('rfc3986', 'whatwg', 'php') }
export const ENCODE_RULES: Rules = { ...ESCAPE_RULES, ...SHAPE_RULES }

const STYLES = { rfc3986: Style.Default, whatwg: Style.Whatwg, php: Style.Php }

export function styleOf(options: EscapeOptions | undefined, rules: Rules): Style {
  if (options === undefined) return Style.Default
  checkOptions(options, rules)
  return STYLES[options.escape ?? 'rfc3986'] | (options.spaceAsPlus === false ? Style.EscapedSpace : 0)
}
