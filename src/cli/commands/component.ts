import { decodeComponent, encodeComponent } from '../../index.js'
import { escapeOptions, textOptions } from '../flags.js'
import { printableLines } from '../terminal.js'
import type { Call } from './call.js'

export async function* escapeText({ args, flags, input }: Call): AsyncGenerator<string> {
  const options = escapeOptions(flags)
  for await (const text of args.length > 0 ? args : input.text()) yield encodeComponent(text, options)
  yield '\n'
}

export async function* unescapeText({ args, flags, input, screen }: Call): AsyncGenerator<string> {
  const options = textOptions(flags)
  let escaped = ''
  for await (const text of args.length > 0 ? args : input.text()) escaped += text
  const text = decodeComponent(escaped, options)
  yield `${screen.isTerminal ? printableLines(text) : text}\n`
}
