import { parseArgs } from 'node:util'
import { findCharset } from '../core/charset.js'
import { NO_LIMITS } from '../core/limits.js'
import type { EscapeOptions, Limits, TextOptions } from '../index.js'
import { UsageError } from './failure.js'

const FLAGS = {
  output: { type: 'string', short: 'o' },
  lines: { type: 'boolean' },
  raw: { type: 'boolean' },
  json: { type: 'boolean' },
  nest: { type: 'boolean' },
  indices: { type: 'string' },
  depth: { type: 'string' },
  base64: { type: 'boolean' },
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
export const ESCAPE_FLAGS: Flag[] = ['no-space-as-plus', 'escape']

export function readArguments(args: string[]): { values: Flags; positionals: string[] } {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true })
  } catch (error) {
    throw new UsageError((error as Error).message.split(/\.\s/)[0])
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
  return { spaceAsPlus: !flags['no-space-as-plus'], escape: choice(flags, 'escape', ['rfc3986', 'whatwg']) }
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

export function count(flags: Flags, flag: Flag): number | undefined {
  const text = flags[flag]
  if (text === undefined) return undefined
  if (/^(\d+|Infinity)$/.test(String(text))) return Number(text)
  throw new UsageError(`--${flag} takes a whole number`)
}

export function choice<const Choice>(flags: Flags, flag: Flag, choices: Choice[]): Choice | undefined {
  const chosen = flags[flag] as Choice | undefined
  if (chosen === undefined || choices.includes(chosen)) return chosen
  throw new UsageError(`--${flag} takes one of ${choices.join(', ')}`)
}
