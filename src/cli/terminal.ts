import { escapeCharacter } from '../core/errors.js'

/** The parts of `process` that the commands use. */
export type Stdio = Pick<NodeJS.Process, 'stdin' | 'stdout' | 'stderr' | 'env'>

/** Controls, and the marks that reorder text. Joiners stay, since Persian and emoji need them. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\uFEFF]/gu
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Escapes whatever would control a terminal or start a new line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => NAMED[character] ?? escapeCharacter(character))
}

/** The same, but keeps line breaks and tabs. */
export function printableLines(text: string): string {
  return text.replace(/\r?\n|\t|([^\r\n\t]+|\r)/g, (whole, inLine) => (inLine ? printable(inLine) : whole))
}

/** Turns any bytes into printable lines, and ends the last one. */
export async function* shown(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  let held = ''
  for await (const chunk of chunks) {
    const text = held + decoder.decode(chunk, { stream: true })
    // A final CR is held back, since an LF may follow in the next chunk.
    held = text.endsWith('\r') ? '\r' : ''
    yield printableLines(held ? text.slice(0, -1) : text)
  }
  yield `${printable(held + decoder.decode())}\n`
}

/** JSON that is safe to show. `JSON.stringify` alone escapes only the ASCII controls. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(UNPRINTABLE, escapeCharacter)
}

/** What `decode` prints about a file. */
export interface FileRecord {
  filename: string
  /** What the sender gave as the filename, where that has folders in it. */
  path: string | undefined
  type: string
  size: number
  savedAs: string | undefined
}

/** Lays out fields for a terminal or for a pipe. */
export class Screen {
  readonly isTerminal: boolean
  readonly #colours: boolean

  constructor(isTerminal: boolean, env: Stdio['env']) {
    this.isTerminal = isTerminal
    this.#colours = this.isTerminal && !env.NO_COLOR && env.TERM !== 'dumb'
  }

  label(text: string): string {
    return this.#colours ? `\x1b[36m${text}\x1b[39m` : text
  }

  field(key: string, value: string): string {
    return `${this.label(printable(key))} = ${printable(value)}\n`
  }

  /** On a terminal a file has `@` where a text has `=`, as in the arguments of `encode`. */
  file(key: string, file: FileRecord): string {
    if (!this.isTerminal) return `${JSON.stringify({ key, ...file })}\n`
    const { filename, path = filename, type, size, savedAs } = file
    const bytes = `${size.toLocaleString('en')} ${size === 1 ? 'byte' : 'bytes'}`
    const about = `${path} (${type}, ${bytes})${savedAs === undefined ? '' : ` saved as ${savedAs}`}`
    return `${this.label(printable(key))} @ ${printable(about)}\n`
  }

  /** A readable line on a terminal, and a JSON line elsewhere. `line` is the input's line under `--lines`. */
  record(key: string, value: string, line: number | undefined): string {
    if (this.isTerminal) return line === undefined ? this.field(key, value) : `${line}: ${this.field(key, value)}`
    const start = line === undefined ? '{' : `{"line":${line},`
    return `${start}"key":${JSON.stringify(key)},"value":${JSON.stringify(value)}}\n`
  }
}
