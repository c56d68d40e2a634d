import { Tokenizer } from '../../index.js'
import type { Call, Command } from '../command.js'
import { limits, TEXT_FLAGS, textOptions } from '../flags.js'
import { printable, toJson } from '../terminal.js'

const USUAL_PORTS: Record<string, string> = {
  'http:': '80',
  'https:': '443',
  'ws:': '80',
  'wss:': '443',
  'ftp:': '21',
}

export const url: Command = {
  usage: 'URL',
  arity: [1, 1],
  flags: [...TEXT_FLAGS, 'json'],
  async *run({ args: [text], flags, screen }: Call): AsyncGenerator<string> {
    const options = { ...textOptions(flags), limits: limits(flags) }
    if (!URL.canParse(text)) throw new Error('That is not a URL; it has to start with a scheme, such as https://')
    const address = new URL(text)
    const parts = {
      url: readable(address.href),
      scheme: address.protocol.slice(0, -1),
      host: address.hostname,
      port: address.port || (USUAL_PORTS[address.protocol] ?? ''),
      path: readable(address.pathname),
      fragment: readable(address.hash.slice(1)),
    }
    const parameters: [string, string][] = []
    new Tokenizer({ field: (key, value) => void parameters.push([key, value]) }, options).end(address.search.slice(1))

    if (flags.json) {
      yield `${toJson({ ...parts, parameters })}\n`
      return
    }
    for (const [name, part] of Object.entries(parts)) {
      if (part !== '') yield `${screen.label(name.padEnd(9))} ${printable(part)}\n`
    }
    if (parameters.length > 0) yield `\n${parameters.map(([key, value]) => screen.field(key, value)).join('')}`
  },
}

/** Undoes the escapes that are text and are not part of the address's syntax. */
function readable(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURI(escapes)
    } catch {
      return escapes
    }
  })
}
