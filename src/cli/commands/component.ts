import { decodeComponent, encodeComponent } from '../../index.js'
import type { Call, Command } from '../command.js'
import { ESCAPE_FLAGS, escapeOptions, TEXT_FLAGS, textOptions } from '../flags.js'
import { printableLines } from '../terminal.js'

export const escapeText: Command = {
  usage: '[text]',
  arity: [0, 1],
  flags: ESCAPE_FLAGS,
  async *run({ args, flags, input }: Call): AsyncGenerator<string> {
    const options = escapeOptions(flags)
    for await (const text of args.length > 0 ? args : input.typed()) yield encodeComponent(text, options)
    yield '\n'
  },
}

export const unescapeText: Command = {
  usage: '[text]',
  arity: [0, 1],
  flags: TEXT_FLAGS,
  async *run({ args, flags, input, screen }: Call): AsyncGenerator<string> {
    const options = textOptions(flags)
    let escaped = ''
    for await (const text of args.length > 0 ? args : input.typed()) escaped += text
    const text = decodeComponent(escaped, options)
    yield `${screen.isTerminal ? printableLines(text) : text}\n`
  },
}
