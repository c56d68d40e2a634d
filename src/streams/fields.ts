import { isNodeStream } from '../request/message.js'
import { FieldReader } from './field-reader.js'
import type { FieldOf, FormSource, ParserOptions, StreamSelector } from './options.js'
import { pump } from './pump.js'
import { opener } from './source.js'
import type { OpenStream } from './value.js'

/** `fields`, but for the kind of stream, which is each entry point's own. */
export function readFields<Selector extends StreamSelector, Stream>(
  source: FormSource,
  options: ParserOptions<Selector>,
  openStream: OpenStream<Stream>,
): AsyncIterableIterator<FieldOf<Selector, Stream>> {
  const reader = new FieldReader(options, openStream)
  const open = opener(source)
  // Until then the body is untouched, so a handler that answers without looking leaves nothing stalled.
  reader.onFirstUse = (): void => pump(source, open, reader.intake)
  // A failure meanwhile is found then, and must not be an uncaught error now.
  if (isNodeStream(source)) source.on('error', () => {})
  return reader as AsyncIterableIterator<FieldOf<Selector, Stream>>
}
