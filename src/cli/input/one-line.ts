import { Buffer } from 'node:buffer'
import { type Chunks, hasLineEnd } from './byte-reader.js'
import { BLANKS, withoutFinal } from './text.js'

/** Encoders wrap base64 at 60, 64 or 76 characters, and escaping may triple a line. */
const NARROWEST = 60
const WIDEST = 3 * 76
/** How far to either side of a line end the patterns look. */
const CONTEXT = 2 * WIDEST

const DIGIT = '[\\w+/%-]'
const ONE_DIGIT = '(?:[\\w+/-]|%2[BbFf])'
const LINE_END = '(?:\\r\\n?|\\n)'
/** An `=` passes for padding only where it fills a group of four, so that `id=&` starts a new body. */
const PADDED = `(?:${ONE_DIGIT}{4}){0,19}${ONE_DIGIT}{2}(?:==|${ONE_DIGIT}=)`
const NEXT_LINE = `\\n?(?:${DIGIT}{1,${WIDEST}}|${PADDED}|==?)(?:[&\\r\\n]|$)`
const AFTER_FULL_LINE = `(?<=${DIGIT}{${NARROWEST}}${LINE_END})`
const AFTER_LAST_LINE = `(?<=[\\r\\n]${DIGIT}{1,${WIDEST}}={0,2}${LINE_END})`

/** A line end that does not merely wrap base64. */
const NEW_LINE = new RegExp(`[\\r\\n](?!${AFTER_FULL_LINE}${NEXT_LINE}|${AFTER_LAST_LINE}\\n?&)`, 'g')
/** The same where base64 is known to come, and may have any width. */
const NEW_LINE_IN_BASE64 = new RegExp(`[\\r\\n](?!${DIGIT}*={0,2}(?:[&\\r\\n]|$)|${DIGIT}{${WIDEST}})`, 'g')

/** A body without the blanks at its end. If a second line follows, it fails just where the first one ends. */
export async function* oneLine(chunks: Chunks, expectsBase64: boolean): AsyncGenerator<Buffer> {
  const newLine = expectsBase64 ? NEW_LINE_IN_BASE64 : NEW_LINE
  let before = ''
  let held: Buffer = Buffer.alloc(0)

  /** Yields what is held, but stops at a line end with fewer than `margin` bytes after it, which cannot be judged yet. */
  function* release(margin: number): Generator<Buffer> {
    let end = held.length
    let isRefused = false
    if (hasLineEnd(held)) {
      const text = before + held.toString('latin1')
      const judged = Math.max(before.length, text.length - margin)
      newLine.lastIndex = before.length
      const found = newLine.exec(text)?.index ?? Infinity
      isRefused = found < judged
      end = (isRefused ? found : judged + text.slice(judged).search(/[\r\n]|$/)) - before.length
    }
    yield held.subarray(0, end)
    if (isRefused) {
      throw new Error('The input has several lines; --lines reads one body a line, and --raw takes line ends as data')
    }
    before = (before + held.toString('latin1', Math.max(0, end - CONTEXT), end)).slice(-CONTEXT)
    held = held.subarray(end)
  }

  for await (const chunk of withoutFinal(BLANKS, chunks)) {
    held = held.length === 0 ? chunk : Buffer.concat([held, chunk])
    yield* release(CONTEXT)
  }
  yield* release(0)
}
