import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { fields } from '../../index.js'
import { decodeBase64 } from '../../write/base64.js'
import type { Call, Command } from '../command.js'
import { limits, TEXT_FLAGS, textOptions } from '../flags.js'
import { printableLines } from '../terminal.js'

export const get: Command = {
  usage: 'KEY [file]',
  arity: [1, 2],
  flags: [...TEXT_FLAGS, 'base64', 'key-bytes', 'fields', 'body-bytes'],
  async *run({ args: [key, path], flags, input, screen }: Call): AsyncGenerator<Chunk> {
    const options = { ...textOptions(flags), limits: limits(flags), only: [key], stream: true }
    for await (const { stream } of fields(input.body(path), options)) {
      const value = stream as AsyncIterable<Uint8Array>
      const bytes = flags.base64 ? decodeBase64(value) : value
      yield* screen.isTerminal ? shown(bytes) : bytes
      return
    }
    throw new Error(`There is no field ${quote(key)}`)
  },
}

async function* shown(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  for await (const chunk of chunks) yield printableLines(decoder.decode(chunk, { stream: true }))
  yield `${decoder.decode()}\n`
}
