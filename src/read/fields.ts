import { checkOptions } from '../core/check-options.js'
import { ignore } from '../core/errors.js'
import type { DefaultLimits } from '../http/plan.js'
import { isNodeStream } from '../sources/node-stream.js'
import type { Source } from '../sources/source.js'
import { toSource } from '../sources/to-source.js'
import { STREAMING } from './default-limits.js'
import { FieldIterator } from './field-iterator.js'
import { FieldQueue } from './field-queue.js'
import { type FormSource, PARSER_RULES, type ParserOptions } from './options.js'
import type { OpenStream } from './streamed-value.js'

/** A source that is not read until a loop starts. */
export function laterSource(value: FormSource): Source {
  // A failure meanwhile is found then, and must not be an uncaught error now.
  if (isNodeStream(value)) value.on('error', ignore)
  return toSource(value)
}

/** `fields`, but for the kind of stream, which is each entry point's own. */
export function publicFields<Item, Stream>(
  source: FormSource,
  options: ParserOptions,
  openStream: OpenStream<Stream>,
): AsyncIterableIterator<Item> {
  checkOptions(options, PARSER_RULES)
  return readFields(laterSource(source), options, openStream) as AsyncIterableIterator<Item>
}

/** The same for options that have been checked. */
export function readFields<Stream>(
  source: Source,
  options: ParserOptions,
  openStream: OpenStream<Stream>,
  defaults: DefaultLimits = STREAMING,
): FieldIterator<Stream> {
  const queue = new FieldQueue(source, options, defaults, openStream)
  const iterator = new FieldIterator(queue)
  queue.onUpdate(() => iterator.serve())
  // Until then the body is untouched, so a handler that answers without looking leaves nothing stalled.
  const start = (): void => queue.driver.start()
  iterator.onWait = start
  return iterator
}
