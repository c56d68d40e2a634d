import { BOOLEAN, FUNCTION, oneOf, type Rules } from '../core/check-options.js'

/** How objects and arrays become fields. */
export interface ShapeOptions {
  /** Writes objects and arrays as bracket keys. Default: `false`. */
  nested?: boolean | undefined
  /** With `nested`, writes `items[0].name` for `items[0][name]`. Default: `false`. */
  dots?: boolean | undefined
  /** With `nested`, `'merge'` writes `[]` for every index, as Rails expects. Default: `'each'`, which writes indices. */
  appends?: 'each' | 'merge' | undefined
  /** Sees each value, with its own name or index, before `toJSON` does, and returns what to write in its place. */
  replacer?: ((key: string, value: unknown) => unknown) | undefined
}

export const SHAPE_RULES: Rules = {
  nested: BOOLEAN,
  dots: BOOLEAN,
  appends: oneOf('each', 'merge'),
  replacer: FUNCTION,
}
