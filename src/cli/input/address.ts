import type { Buffer } from 'node:buffer'
import { Byte } from '../../core/bytes.js'
import { type ByteReader, type Chunks, indexOfEither, peekFirstKey } from './byte-reader.js'

const SCHEME = '[A-Za-z][A-Za-z\\d+.-]*://'
const WITH_SCHEME = new RegExp(`^${SCHEME}`)
/** Such as `example.com/find?q=`. A key may end in a question mark, as in `user.admin?=`. */
const WITHOUT_SCHEME = /^[^\s?#./:]*[./:][^\s?#]*\?[^=&]/
/** The method of a request line, with the space after it. */
export const METHOD: string = `[A-Z][A-Z-]+ (?=/|\\*|${SCHEME})`
/** An access log has the request line in quotes, after other columns. */
const LOGGED_METHOD = new RegExp(`^(?:.*? ")?${METHOD}`)

/** A log line whose request the server could not make out. */
const LOGGED_JUNK = /^\S+ \S+ \S+ \[[^\]]+\] "/
/** What an address is often copied with: a header's name, and a quote or a bracket. */
const LEAD = /^(?:[A-Za-z-]+: +)?['<]?/
const CLOSERS: Readonly<Record<string, number>> = { "'": 0x27, '<': 0x3e }

const HASH = 0x23

/** Picks the query out of the bytes that follow its start. */
type QueryFilter = (chunks: Chunks) => Chunks

/** If an address comes next, goes to the start of its query. */
export async function enterAddress(reader: ByteReader): Promise<QueryFilter | undefined> {
  const firstKey = await peekFirstKey(reader)
  const method = LOGGED_METHOD.exec(firstKey)?.[0]
  const lead = LEAD.exec(firstKey)?.[0] ?? ''
  if (/^curl\s/.test(firstKey)) throw new Error('The input is a curl command; pass only its address or its data')
  if (method === undefined && LOGGED_JUNK.test(firstKey)) {
    await reader.skipTo(/[\r\n]/)
    return (chunks) => chunks
  }
  if (method === undefined && !(await isAddress(reader, firstKey.slice(lead.length)))) return undefined
  reader.advance((method ?? lead).length)
  await reader.skipTo(method === undefined ? /[?#\r\n]/ : /[?#\r\n ]/)
  await reader.skip('?')
  return (chunks) => before(chunks, HASH, method === undefined ? (CLOSERS[lead.slice(-1)] ?? HASH) : Byte.Space)
}

async function isAddress(reader: ByteReader, firstKey: string): Promise<boolean> {
  if (WITH_SCHEME.test(firstKey) || WITHOUT_SCHEME.test(firstKey)) return true
  if (!firstKey.startsWith('/')) return false
  // `/cart;session=7?q=1` is a path, and `/name=Ann&/age=7` is a form.
  const path = await reader.peekThrough(/[?&\r\n]/)
  return path.endsWith('?') || !/[=&]/.test(path)
}

/** The bytes before the first `one` or `other`. The rest is still read, so that a fault in it is reported. */
async function* before(chunks: Chunks, one: number, other: number): AsyncGenerator<Buffer> {
  let isOver = false
  for await (const chunk of chunks) {
    if (isOver) continue
    const end = indexOfEither(chunk, one, other)
    isOver = end !== -1
    yield isOver ? chunk.subarray(0, end) : chunk
  }
}
