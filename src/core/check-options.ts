import { quote } from './errors.js'

/** What an option must be, in words, and the test for it. */
export type Rule = readonly [expected: string, holds: (value: unknown) => boolean]
export type Rules = Readonly<Record<string, Rule>>

export const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean']
export const STRING: Rule = ['a string', (value) => typeof value === 'string']
export const FUNCTION: Rule = ['a function', (value) => typeof value === 'function']
export const OBJECT: Rule = ['an object', isObject]
export const COUNT: Rule = [
  'a whole number from 0, or Infinity',
  (value) => typeof value === 'number' && value >= 0 && Math.floor(value) === value,
]

export function oneOf(...choices: string[]): Rule {
  return [`one of '${choices.join("', '")}'`, (value) => choices.includes(value as string)]
}

export function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null
}

/** Unknown names are refused too: a misspelt limit would otherwise fail to protect, in silence. */
export function checkOptions(options: unknown, rules: Rules, prefix = ''): void {
  if (!isObject(options)) throw new TypeError('The options must be an object')
  for (const name in options) {
    const value: unknown = options[name as keyof object]
    if (value === undefined) continue
    const rule = rules[name]
    // An inherited member, such as `constructor`, is no rule.
    if (!Array.isArray(rule)) {
      const known = Object.keys(rules).join(', ')
      throw new TypeError(`There is no option ${quote(prefix + name)} here; the options are ${known}`)
    }
    if (!rule[1](value)) throw new TypeError(`The option "${prefix}${name}" must be ${rule[0]}`)
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === 'function'
}
