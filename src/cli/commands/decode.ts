import { fields } from '../../index.js'
import type { Call, Command } from '../command.js'
import { takeFile } from '../file-record.js'
import { BODY_FLAGS, excludes, type Flag, NEST_FLAGS, needs, readOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import { batched, type Emit } from '../output/batch.js'
import { Folder } from '../output/folder.js'
import { emitObjects } from './decode-objects.js'
import { emitRows } from './decode-rows.js'

const OWN_FLAGS: Flag[] = ['only', 'json', 'nest', 'rows', 'files', 'charset-field', 'value-bytes']

export const decode: Command = {
  usage: '[file]',
  arity: [0, 1],
  flags: [...BODY_FLAGS, ...NEST_FLAGS, ...OWN_FLAGS],
  async *run(call: Call): AsyncGenerator<string> {
    const { flags } = call
    excludes(flags, 'json', ['nest'])
    excludes(flags, 'rows', ['json', 'nest', 'only', 'files'])
    excludes(flags, 'files', ['lines', 'raw', 'charset-field'])
    needs(flags, NEST_FLAGS, ['nest', 'rows'])
    needs(flags, ['charset-field'], ['json', 'nest'])

    const emitAll = flags.rows !== undefined ? emitRows : flags.json || flags.nest ? emitObjects : emitFields
    const folder = flags.files === undefined ? undefined : new Folder(flags.files)
    yield* batched(async (emit) => {
      try {
        await emitAll(call, emit, folder)
      } catch (error) {
        // Only the checksum at the end of compressed data shows that the files before it are right.
        if (call.input.isCompressed) folder?.removeSaved()
        throw error
      }
    })
  },
}

async function emitFields({ args, flags, input, screen }: Call, emit: Emit, folder: Folder | undefined): Promise<void> {
  const options = readOptions(flags)
  for await (const { chunks, headers, line } of readBodies(input, args[0], flags)) {
    for await (const field of fields(chunks, { ...options, headers })) {
      const { key } = field
      const wait = emit(
        field.stream ? screen.file(key, await takeFile(field, folder)) : screen.record(key, field.value, line),
      )
      if (wait) await wait
    }
  }
}
