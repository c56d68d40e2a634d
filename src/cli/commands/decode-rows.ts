// `decode --rows`.
import { quote } from '../../core/errors.js'
import { rows } from '../../index.js'
import { isBelow, toPath } from '../../nest/split-key.js'
import type { Call } from '../command.js'
import { UsageError } from '../failure.js'
import { nestOptions, readOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import type { Emit } from '../output/batch.js'
import { toJson } from '../terminal.js'

export async function emitRows({ args, flags, input }: Call, emit: Emit): Promise<void> {
  const name = flags.rows as string
  const dots = flags.dots === true
  const table = toPath(name, dots)
  if (table.includes('', 1)) throw new UsageError('--rows takes a name without []')
  const reading = readOptions(flags)
  const options = {
    ...reading,
    ...nestOptions(flags),
    limits: { ...reading.limits, textBytes: Infinity },
    // The other fields would otherwise be kept, and a file among them refused.
    only: (key: string): boolean => isBelow(toPath(key, dots), table),
  }
  let isEmpty = true
  for await (const { chunks, headers, line } of readBodies(input, args[0], flags)) {
    for await (const { index, value } of rows(chunks, name, { ...options, headers })) {
      isEmpty = false
      const wait = emit(`${toJson({ line, index, value })}\n`)
      if (wait) await wait
    }
  }
  if (isEmpty) throw new Error(`There are no rows in ${quote(name)}${dots ? '' : '; keys with dots need --dots'}`)
}
