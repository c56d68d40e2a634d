import type { StandardSchemaV1 } from '@standard-schema/spec'
import { checkOptions, type Rules } from '../core/check-options.js'
import { ignore } from '../core/errors.js'
import { Pacer } from '../core/pacer.js'
import { specimens } from '../core/specimen.js'
import { READ_RULES, type ReadOptions } from '../format/options.js'
import type { MessageOptions } from '../http/plan.js'
import type { NestedValue } from '../nest/branch.js'
import { NEST_RULES, type NestOptions } from '../nest/options.js'
import { toPath } from '../nest/split-key.js'
import { QueryMap } from '../query/query-map.js'
import { unexpectedFile } from '../read/collect.js'
import { STREAMING } from '../read/default-limits.js'
import { FieldIterator } from '../read/field-iterator.js'
import { FieldQueue } from '../read/field-queue.js'
import { laterSource } from '../read/fields.js'
import { type Field, type FormSource, MESSAGE_RULES } from '../read/options.js'
import { KEEPING_LIMITS, type KeepingLimits } from '../read/text-budget.js'
import { openWebStream } from '../read/web/value-stream.js'
import { SCHEMA } from '../schema/checked-tree.js'
import { type Row, RowBuilder } from './row-builder.js'
import { unlessAborted } from './unless-aborted.js'

/** Options of {@link rows}. */
export interface RowsOptions<Schema extends StandardSchemaV1 | undefined = StandardSchemaV1 | undefined>
  extends ReadOptions,
    MessageOptions,
    NestOptions {
  /** Converts and checks each row, as `validate` does a form. */
  schema?: Schema
  /** The defaults are those of `fields`. */
  limits?: KeepingLimits | undefined
}

/** The rows of a table, as they arrive. */
export interface Table<Value> extends AsyncIterableIterator<Row<Value>> {
  /** The other fields, up to the start of the next row. */
  readonly rest: QueryMap
}

/** A row is finished in one go, and many tables may be half read at a time. */
const ROW_CONTAINERS = 10_000

const RULES: Rules = { ...READ_RULES, ...MESSAGE_RULES, ...NEST_RULES, limits: KEEPING_LIMITS, schema: SCHEMA }

/**
 * Reads a table such as `items[7][sku]=...&items[7][qty]=...` a row at a time, in flat memory. A row ends when the
 * next begins or the body is complete, so a cut row is never given.
 */
export function rows<Schema extends StandardSchemaV1 | undefined = undefined>(
  source: FormSource,
  name: string,
  options: RowsOptions<Schema> = {},
): Table<Schema extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<Schema> : NestedValue> {
  if (typeof name !== 'string') throw new TypeError("rows takes the table's name as its second argument")
  checkOptions(options, RULES)
  const dots = options.dots ?? options.schema !== undefined
  if (toPath(name, dots).includes('', 1)) throw new TypeError("rows takes the table's name without []")
  return new RowIterator(source, name, { ...options, dots, containers: options.containers ?? ROW_CONTAINERS }) as never
}

type Step = IteratorResult<Row<unknown>, undefined>

class TextQueue extends FieldQueue<unknown> {
  override fileStart(key: string): never {
    throw unexpectedFile(key)
  }
}

/** Written out, so that a row whose fields are all there costs one promise. */
class RowIterator implements Table<unknown> {
  readonly rest: QueryMap = new QueryMap()
  readonly #queue: TextQueue
  readonly #fields: FieldIterator<unknown>
  readonly #createBuilder: () => RowBuilder
  #builder: RowBuilder | undefined
  /** The field that ended the last row. */
  #held: Field | undefined
  /** The last step that was asked for, while it is under way. The next has to follow it. */
  #latest: Promise<Step> | undefined

  constructor(source: FormSource, name: string, options: RowsOptions) {
    const queue = new TextQueue(laterSource(source), options, STREAMING, openWebStream)
    this.#queue = queue
    this.#fields = new FieldIterator(queue)
    const createBuilder = (): RowBuilder => new RowBuilder(name, options, this.rest, queue.driver)
    this.#createBuilder = createBuilder
    queue.onUpdate(() => this.#fields.serve())
    keepSpecimens()
  }

  next(): Promise<Step> {
    const step = this.#latest ? this.#latest.catch(ignore).then(() => this.#step()) : this.#step()
    if (!(step instanceof Promise)) return Promise.resolve(step)
    const latest = step.finally(() => {
      if (this.#latest === latest) this.#latest = undefined
    })
    this.#latest = latest
    return latest
  }

  async return(): Promise<Step> {
    this.#held = this.#builder = undefined
    await this.#fields.return()
    return { value: undefined, done: true }
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  #step(): Step | Promise<Step> {
    try {
      const row = this.#fill()
      return row === undefined || row instanceof Promise ? this.#waitFor(row) : { value: row, done: false }
    } catch (error) {
      return this.#fail(error)
    }
  }

  /** Takes the fields that are there, and gives a row if they complete one. */
  #fill(): Row<unknown> | Promise<Row<unknown>> | undefined {
    const queue = this.#queue
    const builder = this.#builder
    if (builder === undefined || queue.ending === 'stopped') return undefined
    let field = this.#held ?? (queue.shift() as Field | undefined)
    while (field !== undefined && builder.add(field.key, field.value)) field = queue.shift() as Field | undefined
    this.#held = field
    return field && builder.take()
  }

  async #waitFor(checking: Promise<Row<unknown>> | undefined): Promise<Step> {
    try {
      let row: Row<unknown> | Promise<Row<unknown>> | undefined = checking
      this.#queue.driver.start()
      while (row === undefined) {
        this.#held = (await this.#fields.next()).value as Field | undefined
        if (this.#held === undefined) break
        this.#builder ??= this.#createBuilder()
        row = this.#fill()
      }
      if (row === undefined && this.#builder?.hasRow) row = this.#builder.take()
      if (row instanceof Promise) row = await unlessAborted(row, this.#queue.driver.options.signal)
      return row === undefined ? { value: undefined, done: true } : { value: row, done: false }
    } catch (error) {
      return this.#fail(error)
    }
  }

  async #fail(error: unknown): Promise<never> {
    await this.return()
    throw error
  }
}

const keepSpecimens = specimens(() => [
  new RowIterator([], '', {}),
  new RowBuilder('', {}, new QueryMap(), { plan: undefined, pacer: new Pacer() }),
])
