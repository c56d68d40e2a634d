// Turns one piece of text into the value that a shape wants, where that takes no guessing.
import { toSlot } from '../nest/branch.js'
import { type Shape, Takes } from './shape.js'

const BOOLEANS = new Map([
  ...['on', 'true', '1', 'yes'].map((word) => [word, true] as const),
  ...['off', 'false', '0', 'no'].map((word) => [word, false] as const),
])

/** What `<input type="number">` can send. */
const NUMERAL = /^-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i
/** A double holds every numeral of up to this many digits. */
const SAFE_DIGITS = 15

/** The text as something that the shape takes, or `undefined` if it is no such thing. */
export function fromText(text: string, { takes, literals }: Shape): unknown {
  if (takes & Takes.AnyText || (literals.size > 0 && literals.has(text))) return text
  if (text === '') return takes & Takes.Null ? null : undefined
  const number = takes & Takes.Number ? toNumber(text) : undefined
  return number ?? (takes & Takes.Boolean ? toBoolean(text) : undefined) ?? (takes & Takes.Opaque ? text : undefined)
}

/** Whether a checkbox is ticked, if the values are those of one and of the hidden input that goes with it. */
export function fromCheckboxPair(values: unknown[], { takes }: Shape): boolean | undefined {
  if (values.length !== 2 || (takes & (Takes.Boolean | Takes.AnyText)) !== Takes.Boolean) return undefined
  const states = values.map((value) => (typeof value === 'string' ? value !== '' && toBoolean(value) : undefined))
  return states.includes(undefined) ? undefined : states.includes(true)
}

/** Case does not matter, since Python and .NET send `True`. */
function toBoolean(text: string): boolean | undefined {
  return BOOLEANS.get(text) ?? (text.length <= 'false'.length ? BOOLEANS.get(text.toLowerCase()) : undefined)
}

function toNumber(text: string): number | undefined {
  // Most numbers are plain digits, which `toSlot` reads faster than the pattern below.
  const slot = toSlot(text)
  if (typeof slot === 'number') return slot
  if (!NUMERAL.test(text)) return undefined
  const number = Number(text)
  const size = Math.abs(number)
  if (text.length <= SAFE_DIGITS && size > 1e-300 && size < 1e300) return number
  return size !== Infinity && significantDigits(text) === significantDigits(String(number)) ? number : undefined
}

function significantDigits(numeral: string): string | undefined {
  const [mantissa] = numeral.split(/e/i)
  return /[1-9](?:\d*[1-9])?/.exec(mantissa.replace('.', ''))?.[0]
}
