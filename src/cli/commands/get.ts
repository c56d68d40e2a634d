import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { decodeBase64, fields } from '../../index.js'
import type { Call, Command } from '../command.js'
import { BODY_FLAGS, type BodyOptions, excludes, readOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import { batched, type Emit } from '../output/batch.js'
import { shown } from '../terminal.js'

export const get: Command = {
  usage: 'KEY [file]',
  arity: [1, 2],
  flags: [...BODY_FLAGS, 'base64'],
  run(call: Call): AsyncGenerator<Chunk> {
    const { args, flags } = call
    const options = { ...readOptions(flags), only: [args[0]] }
    if (!flags.lines) return firstValue(call, options)
    excludes(flags, 'lines', ['base64'])
    return batched((emit) => emitFirstOfEachLine(call, options, emit))
  },
}

async function* firstValue({ args, flags, input, screen }: Call, options: BodyOptions): AsyncGenerator<Chunk> {
  for await (const { chunks, headers } of readBodies(input, args[1], flags)) {
    for await (const { stream } of fields(chunks, { ...options, headers, stream: true })) {
      const value = stream as AsyncIterable<Uint8Array>
      const bytes = flags.base64 ? decodeBase64(value) : value
      yield* screen.isTerminal ? shown(bytes) : bytes
      return
    }
  }
  throw missing(args[0])
}

/** As records, since bare bytes would not show where a value with a line end in it stops. */
async function emitFirstOfEachLine(
  { args, flags, input, screen }: Call,
  options: BodyOptions,
  emit: Emit,
): Promise<void> {
  let lastFound: number | undefined
  for await (const { chunks, line } of readBodies(input, args[1], flags)) {
    for await (const { key, value } of fields(chunks, { ...options, multipart: false })) {
      if (line !== lastFound) await emit(screen.record(key, value, line))
      lastFound = line
    }
  }
  if (lastFound === undefined) throw missing(args[0])
}

function missing(key: string): Error {
  return new Error(`There is no field ${quote(key)}`)
}
