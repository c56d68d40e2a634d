import { checkOptions, isObject } from '../check-options.js'
import { FieldList } from '../query/field-list.js'
import { QueryMap } from '../query/query-map.js'
import { READ_RULES } from '../tokenizer/options.js'
import { Intake } from './intake.js'
import type { CollectOptions, Field, FormSource } from './options.js'
import { pump } from './pump.js'
import { opener } from './source.js'

/** The method by which a parser hands itself over to `collect`. */
export const COLLECT: unique symbol = Symbol('collect')

export interface Collectable {
  [COLLECT](options: CollectOptions): AsyncIterable<Field>
}

/** A `FormParser`, a `FormParserStream` or its readable side. Node's `pipeline` passes on items of unknown type. */
export type ParserSource =
  AsyncIterable<unknown> | ReadableStream<Field> | { readonly readable: ReadableStream<Field> }

const PARSER_RULES = { limits: READ_RULES.limits, signal: READ_RULES.signal }

/**
 * Reads a whole form into a `QueryMap`. By default it takes up to 32 MiB and 1,000,000 fields, or 100,000 over
 * HTTP. Given a parser, it collects that parser's fields, with these defaults for the limits it left unset.
 */
export function collect(source: FormSource | ParserSource, options: CollectOptions = {}): Promise<QueryMap> {
  if (isObject(source) && COLLECT in source) return collectParser(source as Collectable, options)
  return new Promise((resolve, reject) => {
    const list = new FieldList()
    const outlet = {
      handlers: list,
      pace: () => undefined,
      finish: () => resolve(new QueryMap(list)),
      fail: reject,
    }
    pump(source, opener(source), new Intake(outlet, options, true))
  })
}

async function collectParser(parser: Collectable, options: CollectOptions): Promise<QueryMap> {
  checkOptions(options, PARSER_RULES)
  const form = new QueryMap()
  for await (const { key, value } of parser[COLLECT](options)) form.append(key, value)
  return form
}
