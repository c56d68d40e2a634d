import { existsSync } from 'node:fs'
import { basename, sep } from 'node:path'
import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { encodeBase64, encodeMultipart, encodeStream, type Field } from '../../index.js'
import type { Call, Command } from '../command.js'
import { UsageError } from '../failure.js'
import { ESCAPE_FLAGS, escapeOptions, excludes, needs } from '../flags.js'
import { type FileLine, jsonLines } from '../input/json-lines.js'
import { mediaType } from '../media-type.js'
import { shown } from '../terminal.js'

type Outgoing = Field | { key: string; stream: AsyncIterable<Uint8Array>; filename?: string; type?: string | undefined }

export const encode: Command = {
  usage: '[key=value | key@file]...',
  arity: [0, Infinity],
  flags: [...ESCAPE_FLAGS, 'base64', 'multipart', 'files'],
  async *run(call: Call): AsyncGenerator<Chunk> {
    const { args, flags, screen } = call
    const options = escapeOptions(flags)
    excludes(flags, 'multipart', [...ESCAPE_FLAGS, 'base64'])
    needs(flags, ['files'], ['multipart'])
    if (flags.base64 && args.every((arg) => arg.includes('='))) throw new UsageError('--base64 applies to key@file')
    if (flags.files !== undefined && args.length > 0) throw new UsageError('--files applies to JSON lines')

    const fields = args.length > 0 ? args.map((arg) => fieldOfArgument(arg, call)) : fieldsOfLines(call)
    const { body, type } = flags.multipart ? encodeMultipart(fields) : { body: encodeStream(fields, options) }
    yield* screen.isTerminal ? shown(body) : body
    if (type) call.note(`Content-Type: ${type}`)
  },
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
  if (flags.multipart) return { key, stream, filename: rest === '-' ? 'stdin' : basename(rest), type: mediaType(rest) }
  return { key, stream: flags.base64 ? encodeBase64(stream) : stream }
}

async function* fieldsOfLines(call: Call): AsyncGenerator<Outgoing> {
  for await (const [field, line] of jsonLines(call.input.typed())) {
    yield 'value' in field ? field : savedFile(field, line, call)
  }
}

/** A line chooses only among the files in the folder that the user named, since it may come from anywhere. */
function savedFile({ key, filename, type, savedAs }: FileLine, line: number, { flags, input }: Call): Outgoing {
  if (savedAs === undefined || flags.files === undefined) {
    const advice = 'pass it on with decode --files DIR | formtap encode --multipart --files DIR, or drop its line'
    throw new Error(`line ${line}: ${quote(key)} is a file, whose bytes are not in the line; ${advice}`)
  }
  return { key, filename, type, stream: input.bytes(flags.files + sep + basename(savedAs)) }
}
