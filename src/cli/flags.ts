import { parseArgs } from 'node:util'
import { NO_LIMITS } from '../core/limits.js'
import type { EscapeOptions, Limits, NestOptions, TextOptions } from '../index.js'
import { findCharset } from '../text/charset.js'
import { UsageError } from './failure.js'

const FLAGS = {
  output: { type: 'string', short: 'o' },
  lines: { type: 'boolean' },
  raw: { type: 'boolean' },
  json: { type: 'boolean' },
  nest: { type: 'boolean' },
  rows: { type: 'string' },
  dots: { type: 'boolean' },
  appends: { type: 'string' },
  indices: { type: 'string' },
  depth: { type: 'string' },
  base64: { type: 'boolean' },
  multipart: { type: 'boolean' },
  files: { type: 'string' },
  only: { type: 'string', multiple: true },
  charset: { type: 'string' },
  'charset-field': { type: 'string' },
  'no-space-as-plus': { type: 'boolean' },
  'no-strict-text': { type: 'boolean' },
  'strict-escapes': { type: 'boolean' },
  escape: { type: 'string' },
  'key-bytes': { type: 'string' },
  'value-bytes': { type: 'string' },
  fields: { type: 'string' },
  'body-bytes': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const

export type Flag = keyof typeof FLAGS
export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>['values']

export const TEXT_FLAGS: Flag[] = ['charset', 'no-space-as-plus', 'no-strict-text', 'strict-escapes']
export const BODY_FLAGS: Flag[] = [...TEXT_FLAGS, 'lines', 'raw', 'key-bytes', 'fields', 'body-bytes']
export const NEST_FLAGS: Flag[] = ['indices', 'depth', 'dots', 'appends']
export const ESCAPE_FLAGS: Flag[] = ['no-space-as-plus', 'escape']

export function readArguments(args: string[]): { values: Flags; positionals: string[] } {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true })
  } catch (error) {
    throw new UsageError((error as Error).message.split(/\.\s/)[0])
  }
}

export function excludes(flags: Flags, flag: Flag, others: Flag[]): void {
  const other = others.find((name) => name in flags)
  if (flag in flags && other) throw new UsageError(`--${flag} and --${other} exclude each other`)
}

/** Each of the `dependents` means something only beside one of the `modes`. */
export function needs(flags: Flags, dependents: Flag[], modes: Flag[]): void {
  const dependent = dependents.find((name) => name in flags)
  if (!dependent || modes.some((name) => name in flags)) return
  throw new UsageError(`--${dependent} needs --${modes.join(' or --')}`)
}

export interface BodyOptions extends TextOptions {
  only: string[] | undefined
  limits: Limits
  multipart: true
}

export function readOptions(flags: Flags): BodyOptions {
  return { ...textOptions(flags), only: flags.only, limits: limits(flags), multipart: true }
}

export function nestOptions(flags: Flags): NestOptions {
  return {
    dots: flags.dots,
    appends: choice(flags, 'appends', ['each', 'merge']),
    indices: choice(flags, 'indices', ['auto', 'compact', 'keys']),
    depth: count(flags, 'depth'),
    containers: Infinity,
  }
}

export function textOptions(flags: Flags): TextOptions {
  const { charset } = flags
  if (charset !== undefined && !findCharset(charset)) {
    throw new UsageError('--charset takes a WHATWG label other than UTF-16, such as windows-1252')
  }
  return {
    charset,
    spaceAsPlus: !flags['no-space-as-plus'],
    strictText: !flags['no-strict-text'],
    strictEscapes: flags['strict-escapes'],
  }
}

export function escapeOptions(flags: Flags): EscapeOptions {
  return { spaceAsPlus: !flags['no-space-as-plus'], escape: choice(flags, 'escape', ['rfc3986', 'whatwg', 'php']) }
}

export function limits(flags: Flags): Limits {
  return {
    ...NO_LIMITS,
    keyBytes: count(flags, 'key-bytes') ?? Infinity,
    valueBytes: count(flags, 'value-bytes') ?? Infinity,
    fields: count(flags, 'fields') ?? Infinity,
    bodyBytes: count(flags, 'body-bytes') ?? Infinity,
  }
}

function count(flags: Flags, flag: Flag): number | undefined {
  const text = flags[flag]
  if (text === undefined) return undefined
  if (/^(\d+|Infinity)$/.test(String(text))) return Number(text)
  throw new UsageError(`--${flag} takes a whole number`)
}

function choice<const Choice>(flags: Flags, flag: Flag, choices: Choice[]): Choice | undefined {
  const chosen = flags[flag] as Choice | undefined
  if (chosen === undefined || choices.includes(chosen)) return chosen
  throw new UsageError(`--${flag} takes one of ${choices.join(', ')}`)
}
