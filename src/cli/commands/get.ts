import type { Chunk } from '../../core/bytes.js'
import { quote } from '../../core/errors.js'
import { decodeBase64, fields } from '../../index.js'
import { excludes, readOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import { batched } from '../output/write.js'
import { shown } from '../terminal.js'
import type { Call } from './call.js'

export async function* get({ args: [key, path], flags, input, screen }: Call): AsyncGenerator<Chunk> {
  excludes(flags, 'lines', ['base64'])
  const options = { ...readOptions(flags), only: [key] }
  const bodies = readBodies(input, path, flags)
  if (flags.lines) {
    let lastFound: number | undefined
    // Records are printed, since bare bytes would not show where a value with a line end in it stops.
    yield* batched(async (emit) => {
      for await (const { chunks, line } of bodies) {
        for await (const { value } of fields(chunks, options)) {
          if (line !== lastFound) await emit(screen.record(key, value, line))
          lastFound = line
        }
      }
    })
    if (lastFound !== undefined) return
  } else {
    for await (const { chunks, headers } of bodies) {
      for await (const { stream } of fields(chunks, { ...options, headers, multipart: true, stream: true })) {
        const value = stream as AsyncIterable<Uint8Array>
        const bytes = flags.base64 ? decodeBase64(value) : value
        return yield* screen.isTerminal ? shown(bytes) : bytes
      }
    }
  }
  throw new Error(`There is no field ${quote(key)}`)
}
