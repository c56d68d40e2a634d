import {
  type CollectOptions,
  collect,
  fields,
  type NestOptions,
  nest,
  type QueryMap,
  type TextOptions,
} from '../../index.js'
import type { Call, Command } from '../command.js'
import { UsageError } from '../failure.js'
import { BODY_FLAGS, choice, count, limits, textOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import { batched, type Emit } from '../output/batch.js'
import { toJson } from '../terminal.js'

type ReadOptions = Pick<CollectOptions, keyof TextOptions | 'only' | 'limits'>

export const decode: Command = {
  usage: '[file]',
  arity: [0, 1],
  flags: [...BODY_FLAGS, 'only', 'json', 'nest', 'indices', 'depth', 'charset-field', 'value-bytes'],
  run(call: Call): AsyncGenerator<string> {
    const { flags } = call
    const options = { ...textOptions(flags), only: flags.only, limits: limits(flags) }
    if (flags.json && flags.nest) throw new UsageError('--json and --nest exclude each other')
    if ((flags.indices ?? flags.depth) !== undefined && !flags.nest) {
      throw new UsageError('--indices and --depth need --nest')
    }
    if (flags.json || flags.nest) return batched((emit) => emitObjects(call, options, emit))
    if (flags['charset-field'] !== undefined) throw new UsageError('--charset-field needs --json or --nest')
    return batched((emit) => emitFields(call, options, emit))
  },
}

async function emitFields({ args, flags, input, screen }: Call, options: ReadOptions, emit: Emit): Promise<void> {
  for await (const { chunks, headers, line } of readBodies(input, args[0], flags)) {
    for await (const { key, value } of fields(chunks, { ...options, headers })) {
      const wait = emit(screen.record(key, value, line))
      if (wait) await wait
    }
  }
}

async function emitObjects({ args, flags, input }: Call, options: ReadOptions, emit: Emit): Promise<void> {
  const shape: NestOptions = {
    indices: choice(flags, 'indices', ['auto', 'compact', 'keys']),
    depth: count(flags, 'depth'),
    containers: Infinity,
  }
  for await (const { chunks, headers, line } of readBodies(input, args[0], flags)) {
    const form = await collect(chunks, { ...options, headers, charsetField: flags['charset-field'] })
    const object = flags.nest ? toJson(nest(form, shape)) : flatJson(form)
    if (line === undefined) await emit(`${object}\n`)
    else if (form.size > 0) await emit(`{"line":${line},"fields":${object}}\n`)
  }
}

/** Not through an object, which would move keys such as "7" to the front. */
function flatJson(form: QueryMap): string {
  const members = Array.from(form.keys(), (key) => {
    const values = form.getAll(key)
    return `${toJson(key)}:${toJson(values.length === 1 ? values[0] : values)}`
  })
  return `{${members.join(',')}}`
}
