import type { ReadOptions } from '../../core/options.js'
import { nest } from '../../nest/nest.js'
import { collect } from '../../read/collect.js'
import { Tokenizer } from '../../urlencoded/tokenizer.js'
import type { Call, Command } from '../command.js'
import { UsageError } from '../failure.js'
import { choice, count, limits, TEXT_FLAGS, textOptions } from '../flags.js'
import { toJson } from '../terminal.js'

export const decode: Command = {
  usage: '[file]',
  arity: [0, 1],
  flags: [
    ...TEXT_FLAGS,
    'only',
    'json',
    'nest',
    'indices',
    'depth',
    'charset-field',
    'key-bytes',
    'value-bytes',
    'fields',
    'body-bytes',
  ],
  run(call: Call): AsyncGenerator<string> {
    const { flags } = call
    const options = { ...textOptions(flags), only: flags.only, limits: limits(flags) }
    if (flags.json && flags.nest) throw new UsageError('--json and --nest exclude each other')
    if ((flags.indices ?? flags.depth) !== undefined && !flags.nest) {
      throw new UsageError('--indices and --depth need --nest')
    }
    if (flags.json || flags.nest) return asObject(call, options)
    if (flags['charset-field'] !== undefined) throw new UsageError('--charset-field needs --json or --nest')
    return asLines(call, options)
  },
}

async function* asLines({ args, input, screen }: Call, options: ReadOptions): AsyncGenerator<string> {
  let lines = ''
  const field = (key: string, value: string): void => {
    lines += screen.isTerminal ? screen.field(key, value) : `${JSON.stringify({ key, value })}\n`
  }
  const tokenizer = new Tokenizer({ field }, options)
  try {
    for await (const chunk of input.body(args[0])) {
      tokenizer.write(chunk)
      const ready = lines
      lines = ''
      if (ready !== '') yield ready
    }
    tokenizer.end()
  } finally {
    // The fields before an error are printed too.
    if (lines !== '') yield lines
  }
}

async function* asObject({ args, flags, input }: Call, options: ReadOptions): AsyncGenerator<string> {
  const shape = {
    indices: choice(flags, 'indices', ['auto', 'compact', 'keys']),
    depth: count(flags, 'depth'),
  }
  const form = await collect(input.body(args[0]), { ...options, charsetField: flags['charset-field'] })
  if (flags.nest) {
    yield `${toJson(nest(form, { ...shape, containers: Infinity }))}\n`
    return
  }
  // Not through an object, which would move keys such as "7" to the front.
  const members = Array.from(form.keys(), (key) => {
    const values = form.getAll(key)
    return `${toJson(key)}:${toJson(values.length === 1 ? values[0] : values)}`
  })
  yield `{${members.join(',')}}\n`
}
