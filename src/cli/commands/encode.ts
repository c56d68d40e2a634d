import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { encodeBase64, encodeStream, type Field } from '../../index.js'
import type { Call, Command } from '../command.js'
import { UsageError } from '../failure.js'
import { ESCAPE_FLAGS, escapeOptions } from '../flags.js'

export const encode: Command = {
  usage: '[key=value | key@file]...',
  arity: [0, Infinity],
  flags: [...ESCAPE_FLAGS, 'base64'],
  async *run(call: Call): AsyncGenerator<Chunk> {
    const { args, flags, input, screen } = call
    const options = escapeOptions(flags)
    if (flags.base64 && args.every((arg) => arg.includes('='))) throw new UsageError('--base64 applies to key@file')
    yield* encodeStream(args.length > 0 ? args.map((arg) => toField(arg, call)) : jsonLines(input.typed()), options)
    if (screen.isTerminal) yield '\n'
  },
}

/** `=` is looked for first, as in curl, so that `to=ann@example.com` is text. */
function toField(arg: string, { flags, input }: Call): [string, string | AsyncIterable<Uint8Array>] {
  const at = arg.includes('=') ? arg.indexOf('=') : arg.indexOf('@')
  if (at === -1) throw new UsageError(`${quote(arg)} is neither key=value nor key@file`)
  const [key, rest] = [arg.slice(0, at), arg.slice(at + 1)]
  if (arg[at] === '=') return [key, rest]
  return [key, flags.base64 ? encodeBase64(input.bytes(rest)) : input.bytes(rest)]
}

async function* jsonLines(texts: AsyncIterable<string>): AsyncGenerator<Field> {
  let unfinished = ''
  let number = 0
  for await (const text of texts) {
    const lines = text.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() as string
    for (const line of lines) {
      number++
      if (line.trim() !== '') yield parseLine(line, number)
    }
  }
  if (unfinished.trim() !== '') yield parseLine(unfinished, number + 1)
}

function parseLine(line: string, number: number): Field {
  try {
    const { key, value } = JSON.parse(line)
    if (typeof key === 'string' && typeof value === 'string') return { key, value }
  } catch {
    // Its message would quote the line.
  }
  throw new Error(`line ${number}: Expected {"key":"...","value":"..."} with two strings, as formtap decode prints`)
}
