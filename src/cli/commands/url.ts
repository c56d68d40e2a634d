import { decode } from '../../index.js'
import { readOptions } from '../flags.js'
import { printable, toJson } from '../terminal.js'
import type { Call } from './call.js'

const USUAL_PORTS = new Map(Object.entries({ http: '80', https: '443', ws: '80', wss: '443', ftp: '21' }))

export function url({ args: [text], flags, screen }: Call): string[] {
  const options = readOptions(flags)
  if (!URL.canParse(text)) throw new Error('That is not a URL; it has to start with a scheme, such as https://')
  const address = new URL(text)
  const scheme = address.protocol.slice(0, -1)
  const parts = {
    url: readable(address.href),
    scheme,
    host: address.hostname,
    port: address.port || (USUAL_PORTS.get(scheme) ?? ''),
    path: readable(address.pathname),
    fragment: readable(address.hash.slice(1)),
  }
  const parameters = [...decode(address, options)]
  if (flags.json) return [`${toJson({ ...parts, parameters })}\n`]
  const present = Object.entries(parts).filter(([, part]) => part !== '')
  const lines = present.map(([name, part]) => `${screen.label(name.padEnd(9))} ${printable(part)}\n`)
  return parameters.length === 0 ? lines : [...lines, '\n', ...parameters.map((pair) => screen.field(...pair))]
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
