// What editors and shells add to a text.
import { Buffer } from 'node:buffer'
import type { ByteReader, Chunks } from './byte-reader.js'

export const LINE_ENDS: Buffer = Buffer.from('\r\n')
export const BLANKS: Buffer = Buffer.from('\r\n\t ')
const UTF8_BOM = '\xEF\xBB\xBF'
/** Its BOM, or the zeros of two Latin characters. */
const UTF16_START = /^(\xFF\xFE|\xFE\xFF|\0.\0|.\0.\0)/s

/** Goes past a BOM, and refuses UTF-16. */
export async function startText(reader: ByteReader): Promise<void> {
  if (UTF16_START.test(await reader.peek(4))) {
    throw new Error('The input is UTF-16; save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8')
  }
  await reader.skip(UTF8_BOM)
}

export async function* withoutFinal(trailing: Buffer, chunks: Chunks): AsyncGenerator<Buffer> {
  const held: Buffer[] = []
  for await (const chunk of chunks) {
    const end = chunk.findLastIndex((byte) => !trailing.includes(byte)) + 1
    if (end > 0) yield* [...held.splice(0), chunk.subarray(0, end)]
    if (end < chunk.length) held.push(chunk.subarray(end))
  }
}

/** The text of bytes that must be UTF-8. */
export async function* utf8Text(chunks: Chunks): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
  const decode = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined })
    } catch {
      throw new Error('The input is not UTF-8; if it is Latin-1, convert it with iconv -f LATIN1 -t UTF-8')
    }
  }
  for await (const chunk of chunks) yield decode(chunk)
  yield decode()
}
