import { checkOptions, isObject } from '../core/check-options.js'
import { READ_RULES } from '../core/options.js'
import { FieldList } from '../query/field-list.js'
import { QueryMap } from '../query/query-map.js'
import { Intake } from './intake.js'
import type { CollectOptions, Field, FormSource } from './options.js'
import { pump } from './pump.js'
import { opener } from './source.js'

/** The method by which a parser hands itself over to `collect`. */
export const COLLECT: unique symbol = Symbol('collect')

interface Collectable {
  [COLLECT](options: CollectOptions): AsyncIterable<Field>
}

/** Any reader's fields. */
type ParserSource = AsyncIterable<Field> | ReadableStream<Field> | { readonly readable: ReadableStream<Field> }

const RULES_WITH_PARSER = { limits: READ_RULES.limits, signal: READ_RULES.signal }

/**
 * Reads a whole form into a `QueryMap`. By default it takes up to 32 MiB and 1,000,000 fields, or 100,000 over
 * HTTP. Given a parser, it collects that parser's fields, with these defaults for the limits it left unset.
 */
export function collect(source: FormSource | ParserSource, options: CollectOptions = {}): Promise<QueryMap> {
  if (isObject(source) && COLLECT in source) return collectParser(source as Collectable, options)
  return new Promise((resolve, reject) => {
    const list = new FieldList()
    const finish = (): void => {
      intake.unwatchSignals()
      resolve(new QueryMap(list))
    }
    const fail = (error: unknown): void => {
      intake.unwatchSignals()
      reject(error)
    }
    const intake = new Intake({ handlers: list, pace: () => undefined, finish, fail, abort: fail }, options, true)
    pump(source, opener(source), intake)
  })
}

async function collectParser(parser: Collectable, options: CollectOptions): Promise<QueryMap> {
  checkOptions(options, RULES_WITH_PARSER)
  const form = new QueryMap()
  for await (const { key, value } of parser[COLLECT](options)) form.append(key, value)
  return form
}
