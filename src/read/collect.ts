import { utf8Length } from '#platform'
import { asBytes, kindOf, NO_BYTES } from '../core/bytes.js'
import { checkOptions, isObject, type Rules } from '../core/check-options.js'
import { bodyConsumed, FormError, quote } from '../core/errors.js'
import type { FullLimits } from '../core/limits.js'
import { tooLarge, tooManyFields } from '../format/faults.js'
import { READ_RULES } from '../format/options.js'
import { toPredicate } from '../format/settings.js'
import { byHeaders, type Plan } from '../http/plan.js'
import { FieldList } from '../query/field-list.js'
import { QueryMap } from '../query/query-map.js'
import { Relay, type Source } from '../sources/source.js'
import { toSource } from '../sources/to-source.js'
import { COLLECTING } from './default-limits.js'
import { Driver } from './driver.js'
import { READER } from './fields.js'
import { type AnyField, COLLECT_RULES, type CollectOptions, type Field, type FormSource } from './options.js'
import { Preview } from './preview.js'
import type { Reader } from './reader.js'

type FieldItem = Field | AnyField<unknown> | readonly [string, unknown] | readonly string[]

/** Fields that are parsed already: a reader's, or any others. */
type FieldSource =
  | Iterable<FieldItem>
  | AsyncIterable<FieldItem>
  | ReadableStream<FieldItem>
  | { readonly readable: ReadableStream<FieldItem> }

type Parser = { [READER]: Reader<unknown> } & (AsyncIterable<unknown> | { readable: AsyncIterable<unknown> })

const RULES_WITH_PARSER: Rules = { limits: READ_RULES.limits, signal: READ_RULES.signal }

/**
 * Reads a whole form into a `QueryMap`. By default it takes up to 32 MiB and 1,000,000 fields, or 100,000 over
 * HTTP. Given a parser, it collects that parser's fields, with these defaults for the limits that neither sets.
 */
export function collect(source: FormSource | FieldSource, options: CollectOptions = {}): Promise<QueryMap> {
  if (isObject(source) && READER in source) return collectParser(source as Parser, options)
  return new Promise((resolve, reject) => {
    checkOptions(options, COLLECT_RULES)
    const { charsetField } = options
    const list = new TextList(options)
    const items = new FieldFilter(toSource(source), (item) => list.add(item, (driver.plan as Plan).limits))
    const driver: Driver = new Driver(items, byHeaders(options, COLLECTING), options, {
      handlers: list,
      preview: (plan) => (charsetField === undefined ? undefined : new Preview(plan, options, [charsetField])),
      settle(ending, error): void {
        driver.unwatch()
        if (ending === 'complete') resolve(new QueryMap(list))
        else reject(error)
      },
    })
    driver.start()
  })
}

async function collectParser(parser: Parser, options: CollectOptions): Promise<QueryMap> {
  checkOptions(options, RULES_WITH_PARSER)
  const reader = parser[READER]
  if (reader.options.stream) throw new TypeError('The option "stream" cannot be used for a QueryMap')
  if (reader.hasGivenFields) throw bodyConsumed()
  const list = new TextList({})
  const fields = (Symbol.asyncIterator in parser ? parser : parser.readable)[Symbol.asyncIterator]()
  try {
    const limits = reader.restrict(options.limits)
    reader.watch(options.signal)
    for (let step = await fields.next(); !step.done; step = await fields.next()) list.add(step.value, limits)
  } catch (error) {
    reader.stop(error)
    throw error
  }
  return new QueryMap(list)
}

/** Takes the items of a source that are fields and not bytes. The driver gets an empty chunk for each, to pace it. */
class FieldFilter extends Relay {
  readonly #add: (item: unknown) => void

  constructor(source: Source, add: (item: unknown) => void) {
    super(source)
    this.#add = add
  }

  override write(item: unknown): boolean {
    if (typeof item === 'string' || asBytes(item)) return super.write(item)
    try {
      this.#add(item)
    } catch (error) {
      this.end(error as Error)
      return false
    }
    return super.write(NO_BYTES)
  }
}

/** The fields of a form that may have no files. */
export class TextList extends FieldList {
  readonly #only: ((key: string) => boolean) | undefined
  #fields = 0
  #bytes = 0

  constructor({ only }: CollectOptions) {
    super()
    this.#only = toPredicate(only, 'only')
  }

  fileStart(key: string): never {
    throw unexpectedFile(key)
  }

  /** Adds a `{ key, value }` or a pair. With `limits`, no tokenizer has held it to those, and it counts as UTF-8. */
  add(item: unknown, limits: FullLimits | undefined): void {
    const isPair = Array.isArray(item) && item.length === 2
    const { key, value, filename }: Record<string, unknown> = isPair ? { key: item[0], value: item[1] } : Object(item)
    if (typeof key !== 'string') throw new TypeError(`Expected bytes, a string or a field, but got ${kindOf(item)}`)
    const isWanted = this.#only?.(key) ?? true
    if (limits) this.#count(key, value, isWanted, limits)
    if (!isWanted) return
    if (filename !== undefined || kindOf(value) === 'file') throw unexpectedFile(key)
    if (typeof value !== 'string') throw new TypeError(`The value of ${quote(key)} is not a string`)
    this.field(key, value)
  }

  #count(key: string, value: unknown, isHeld: boolean, { fields, keyBytes, valueBytes, bodyBytes }: FullLimits): void {
    const keyLength = utf8Length(key)
    const valueLength = typeof value === 'string' ? utf8Length(value) : 0
    this.#bytes += keyLength + valueLength
    if (++this.#fields > fields) throw tooManyFields(undefined, fields)
    if (keyLength > keyBytes) throw tooLarge(undefined, undefined, keyBytes)
    if (valueLength > valueBytes && isHeld) throw tooLarge(key, undefined, valueBytes)
    if (this.#bytes <= bodyBytes) return
    const reason = `The fields are larger than ${bodyBytes} bytes`
    throw new FormError('ERR_FORM_BODY_TOO_LARGE', reason, { option: 'limits.bodyBytes' })
  }
}

export function unexpectedFile(key: string): FormError {
  const advice = 'take files with receive, or leave this one out with the only option'
  return new FormError('ERR_FORM_UNEXPECTED_FILE', `${quote(key)} is a file`, { key, option: 'only', advice })
}
