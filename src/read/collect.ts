import { kindOf } from '../core/bytes.js'
import { checkOptions, isObject, type Rules } from '../core/check-options.js'
import { bodyConsumed, FormError, ignore, quote } from '../core/errors.js'
import { stricter } from '../core/limits.js'
import { specimens } from '../core/specimen.js'
import { READ_RULES } from '../format/options.js'
import { toPredicate } from '../format/settings.js'
import type { Run } from '../format/tokenizer.js'
import type { Plan } from '../http/plan.js'
import { FieldList } from '../query/field-list.js'
import { QueryMap } from '../query/query-map.js'
import { toSource } from '../sources/to-source.js'
import { COLLECTING } from './default-limits.js'
import { Driver } from './driver.js'
import { FieldBudget } from './field-budget.js'
import { type Lookahead, untilCharsetField } from './lookahead.js'
import { type AnyField, COLLECT_RULES, type CollectOptions, type Field, type FormSource } from './options.js'
import type { Ending, Sink } from './sink.js'

/** The method by which a parser hands itself over to `collect`. */
export const COLLECT: unique symbol = Symbol('collect')

export interface Handover {
  driver: Driver
  hasGivenFields: boolean
  takeFields(): AsyncIterable<AnyField<unknown>>
}

type FieldItem = Field | AnyField<unknown> | readonly [string, unknown] | readonly string[]

/** Fields that are parsed already: a reader's, or any others. */
type FieldSource =
  | Iterable<FieldItem>
  | AsyncIterable<FieldItem>
  | ReadableStream<FieldItem>
  | { readonly readable: ReadableStream<FieldItem> }

const RULES_WITH_PARSER: Rules = { limits: READ_RULES.limits, signal: READ_RULES.signal }

/**
 * Reads a whole form into a `QueryMap`. By default it takes up to 32 MiB and 1,000,000 fields, or 100,000 over
 * HTTP. Given a parser, it collects that parser's fields, with these defaults for the limits that neither sets.
 */
export function collect(source: FormSource | FieldSource, options: CollectOptions = {}): Promise<QueryMap> {
  if (isObject(source) && COLLECT in source) return collectParser(source as { [COLLECT](): Handover }, options)
  return new Promise((resolve, reject) => {
    checkOptions(options, COLLECT_RULES)
    new MapSink(source, options, resolve, reject).driver.start()
  })
}

class MapSink implements Sink {
  readonly driver: Driver
  readonly #list = new FieldList()
  readonly #options: CollectOptions
  readonly #resolve: (form: QueryMap) => void
  readonly #reject: (error: unknown) => void
  #addItem: ((item: unknown) => void) | undefined

  constructor(
    source: unknown,
    options: CollectOptions,
    resolve: (form: QueryMap) => void,
    reject: (error: unknown) => void,
  ) {
    this.driver = new Driver(toSource(source), this, options, COLLECTING)
    this.#options = options
    this.#resolve = resolve
    this.#reject = reject
    keepSpecimens()
  }

  field(key: string, value: string): void {
    this.#list.field(key, value)
  }

  run(run: Run): number {
    return this.#list.run(run)
  }

  fileStart(key: string): never {
    throw unexpectedFile(key)
  }

  item(item: unknown): void {
    this.#addItem ??= adderOf(this.#list, this.#options, new FieldBudget((this.driver.plan as Plan).limits))
    this.#addItem(item)
  }

  lookahead(plan: Plan): Lookahead | undefined {
    const { charsetField } = this.#options
    return charsetField === undefined ? undefined : untilCharsetField(charsetField, this.#options, plan)
  }

  settle(ending: Ending, error: unknown): void {
    this.driver.unwatch()
    if (ending === 'complete') this.#resolve(new QueryMap(this.#list))
    else this.#reject(error)
  }
}

async function collectParser(parser: { [COLLECT](): Handover }, options: CollectOptions): Promise<QueryMap> {
  checkOptions(options, RULES_WITH_PARSER)
  const { driver, hasGivenFields, takeFields } = parser[COLLECT]()
  if (driver.options.stream) throw new TypeError('The option "stream" cannot be used for a QueryMap')
  if (hasGivenFields) throw bodyConsumed()
  const fields = takeFields()
  const list = new FieldList()
  try {
    const unchecked = driver.relimit(stricter(driver.options.limits, options.limits), COLLECTING)
    const add = adderOf(list, {}, unchecked && new FieldBudget(unchecked))
    driver.watch(options.signal)
    if (driver.refusesHeaders()) driver.start()
    for await (const field of fields) add(field)
  } catch (error) {
    driver.stop(error)
    throw error
  }
  return new QueryMap(list)
}

/** A function that adds a `{ key, value }` or a pair to the list. */
function adderOf(list: FieldList, options: CollectOptions, budget: FieldBudget | undefined): (item: unknown) => void {
  const only = toPredicate(options.only)
  return (item) => {
    const isPair = Array.isArray(item) && item.length === 2
    const { key, value, filename }: Record<string, unknown> = isPair ? { key: item[0], value: item[1] } : Object(item)
    if (typeof key !== 'string') throw new TypeError(`Expected bytes, a string or a field, but got ${kindOf(item)}`)
    if (only && !only(key)) return
    if (filename !== undefined || kindOf(value) === 'file') throw unexpectedFile(key)
    if (typeof value !== 'string') throw new TypeError(`The value of ${quote(key)} is not a string`)
    budget?.admit(key, value)
    list.field(key, value)
  }
}

export function unexpectedFile(key: string): FormError {
  const advice = 'take files with receive, or leave this one out with the only option'
  return new FormError('ERR_FORM_UNEXPECTED_FILE', `${quote(key)} is a file`, { key, option: 'only', advice })
}

const keepSpecimens = specimens(() => new MapSink([], {}, ignore, ignore))
