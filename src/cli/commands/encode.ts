import { existsSync } from 'node:fs'
import { basename, extname, sep } from 'node:path'
import { lookup } from 'mime-types'
import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { encodeBase64, encodeMultipart, encodeStream, type Field } from '../../index.js'
import { UsageError } from '../failure.js'
import { escapeOptions, excludes, needs } from '../flags.js'
import { shown } from '../terminal.js'
import type { Call } from './call.js'

type Outgoing = Field | { key: string; stream: AsyncIterable<Uint8Array>; filename?: string; type?: string | undefined }

export async function* encode(call: Call): AsyncGenerator<Chunk> {
  const { args, flags, screen } = call
  const options = escapeOptions(flags)
  excludes(flags, 'multipart', ['no-space-as-plus', 'escape', 'base64'])
  needs(flags, ['files'], ['multipart'])
  if (flags.base64 && args.every((arg) => arg.includes('='))) throw new UsageError('--base64 applies to key@file')
  if (flags.files !== undefined && args.length > 0) throw new UsageError('--files applies to JSON lines')

  const fields = args.length > 0 ? args.map((arg) => fieldOfArgument(arg, call)) : fieldsOfLines(call)
  const { body, type } = flags.multipart ? encodeMultipart(fields) : { body: encodeStream(fields, options) }
  yield* screen.isTerminal ? shown(body) : body
  if (type) call.note(`Content-Type: ${type}`)
}

/** `=` is looked for first, as in curl, so that `to=ann@example.com` is text. */
function fieldOfArgument(arg: string, { flags, input }: Call): Outgoing {
  const at = arg.includes('=') ? arg.indexOf('=') : arg.indexOf('@')
  if (at === -1) throw new UsageError(`${quote(arg)} is neither key=value nor key@file`)
  const [key, rest] = [arg.slice(0, at), arg.slice(at + 1)]
  if (flags.multipart && arg[at] === '=' && rest.startsWith('@') && existsSync(rest.slice(1))) {
    throw new UsageError(`${quote(arg)} is how curl names a file; write key@file`)
  }
  if (arg[at] === '=') return { key, value: rest }
  const stream = input.bytes(rest)
  if (!flags.multipart) return { key, stream: flags.base64 ? encodeBase64(stream) : stream }
  return { key, stream, filename: rest === '-' ? 'stdin' : basename(rest), type: lookup(extname(rest)) || undefined }
}

/** Reads back the JSON lines that `decode` prints. */
async function* fieldsOfLines(call: Call): AsyncGenerator<Outgoing> {
  let unfinished = ''
  let number = 0
  for await (const text of call.input.text()) {
    const lines = text.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() as string
    for (const line of lines) {
      number++
      if (line.trim() !== '') yield fieldOfLine(line, number, call)
    }
  }
  if (unfinished.trim() !== '') yield fieldOfLine(unfinished, number + 1, call)
}

function fieldOfLine(line: string, number: number, { flags, input }: Call): Outgoing {
  const { key, value, filename, path = filename, type, savedAs } = parseObject(line)
  if (typeof key === 'string' && typeof value === 'string') return { key, value }
  if (typeof key !== 'string' || typeof path !== 'string' || typeof type !== 'string') {
    throw new Error(`line ${number}: Expected {"key":"...","value":"..."} with two strings, as formtap decode prints`)
  }
  if (typeof savedAs !== 'string' || flags.files === undefined) {
    const advice = 'pass it on with decode --files DIR | formtap encode --multipart --files DIR, or drop its line'
    throw new Error(`line ${number}: ${quote(key)} is a file, whose bytes are not in the line; ${advice}`)
  }
  // A line may come from anywhere, so it can choose only among the files in the folder that the user named.
  return { key, filename: path, type, stream: input.bytes(flags.files + sep + basename(savedAs)) }
}

/** Bad JSON gives an empty object, since the parser's own message would quote the line. */
function parseObject(line: string): Record<string, unknown> {
  try {
    return JSON.parse(line) ?? {}
  } catch {
    return {}
  }
}
