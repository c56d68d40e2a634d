import type { ServerResponse } from 'node:http'
import { isThenable } from '../../core/check-options.js'
import { Cost, type Pacer } from '../../core/pacer.js'
import { FORM_TYPE } from '../../http/headers.js'
import { makePlan, type Plan, type Planner, readHeaders } from '../../http/plan.js'
import type { NestedObject } from '../../nest/branch.js'
import { FieldList } from '../../query/field-list.js'
import { Found, KeyIndex } from '../../query/key-index.js'
import { LongKeys } from '../../query/long-keys.js'
import { Driver, type Ending, type Sink } from '../../read/driver.js'
import { Preview } from '../../read/preview.js'
import { toSource } from '../../sources/to-source.js'
import { findCharset, REPLACEMENT, UTF8 } from '../../text/charset.js'
import { FRAMEWORK_LIMITS, toBuffer } from '../whole-body.js'
import { encodingWasSet, failedVerification, toExpressError, tooManyParameters, unsupportedCharset } from './errors.js'
import type { Config } from './options.js'
import type { Request } from './request.js'
import { BodyTree } from './tree.js'

/** The field in which Rails sends a check mark, and what that mark looks like in each charset. */
const SENTINEL = 'utf8'
const SENTINEL_CHARSETS = new Map([
  ['✓', 'utf-8'],
  ['&#10003;', 'iso-8859-1'],
])

/** How many fields are indexed at a time. A `Map` is not used, since growing a large one blocks the event loop. */
const BATCH = 1024

/** Reads one request into `req.body`. Like body-parser, it groups the values by key first, and then places each key. */
export class BodySink implements Sink {
  readonly handlers: FieldList = new FieldList()
  readonly #req: Request
  readonly #res: ServerResponse
  readonly #config: Config
  readonly #done: (error?: unknown) => void
  #driver!: Driver
  #label = ''

  constructor(req: Request, res: ServerResponse, config: Config, done: (error?: unknown) => void) {
    this.#req = req
    this.#res = res
    this.#config = config
    this.#done = done
  }

  /** `sent` is the charset in the Content-Type. */
  start(sent: string | undefined): void {
    const { charsetField, reading } = this.#config
    this.#label = sent?.toLowerCase() ?? reading.charset
    if (sent !== undefined && charsetField === undefined) checkCharset(this.#label)
    if (this.#req.readableEncoding) throw encodingWasSet()
    // The body is a form whatever its type, since the `type` option has accepted it.
    const contentType = { type: FORM_TYPE, charset: sent, boundary: undefined }
    const planner: Planner = (message) =>
      makePlan(readHeaders(this.#req.headers, message, contentType), reading, FRAMEWORK_LIMITS)
    this.#driver = new Driver(toSource(this.#req), planner, reading, this)
    this.#driver.start()
  }

  /** Three options need the whole body before it is parsed. */
  preview(plan: Plan): Preview | undefined {
    const { charsetField, charsetSentinel, verify } = this.#config
    this.#label = plan.charset?.toLowerCase() ?? this.#label
    if (!verify && !charsetSentinel && charsetField === undefined) return undefined
    // Parameters are counted by the real parse, so that an error from `verify` comes first.
    const unlimited = { ...plan, limits: { ...plan.limits, fields: Infinity } }
    return new Preview(
      unlimited,
      {},
      [charsetField, charsetSentinel ? SENTINEL : undefined],
      (chunks, [named, mark]) => {
        if (verify) this.#verify(verify, toBuffer(chunks))
        this.#label = named ?? SENTINEL_CHARSETS.get(mark ?? '') ?? this.#label
        return { chunks, charset: checkCharset(this.#label) }
      },
    )
  }

  settle(ending: Ending, error: unknown): void {
    // body-parser counts the stretches between ampersands, empty ones too.
    const parameters = this.#driver.tokenizer?.segments ?? 0
    const reject = (fault: unknown): void =>
      this.#done(toExpressError(fault, this.#req, this.#config.reading.limits.bodyBytes))
    const resolve = (body: NestedObject): void => {
      this.#req.body = body
      this.#done()
    }
    if (ending !== 'complete') reject(error)
    else if (parameters > this.#config.parameterLimit) reject(tooManyParameters())
    else this.#driver.pacer.run(this.#build(parameters), resolve, reject)
  }

  #verify(verify: NonNullable<Config['verify']>, bytes: Buffer): void {
    const refuse = (error: unknown): never => {
      throw failedVerification(error, bytes)
    }
    try {
      const result: unknown = verify(this.#req, this.#res, bytes, this.#label)
      if (isThenable(result)) this.#driver.waitFor(result.then(undefined, refuse))
    } catch (error) {
      refuse(error)
    }
  }

  /** Yields whenever the event loop is due a turn. */
  *#build(parameters: number): Generator<void, NestedObject> {
    const { charsetSentinel, depth, numericEntities } = this.#config
    const { pacer } = this.#driver
    const list = this.handlers
    // body-parser drops a BOM that starts the body, as one that was saved from an editor may.
    if (list.length > 0 && list.key(0)[0] === '\uFEFF') list.replace(0, list.key(0).slice(1), list.value(0))
    const index = new KeyIndex(list)
    for (let end = BATCH; index.update(end) < list.length; end += BATCH) {
      pacer.spend(Cost.Field * BATCH)
      if (pacer.isDue) yield
    }
    const tree = new BodyTree(depth, Math.max(100, parameters))
    const longKeys = new LongKeys()
    const entities = numericEntities && findCharset(this.#label) !== UTF8
    for (let first = index.firstFrom(0); first !== Found.None; first = index.firstFrom(first + 1)) {
      const key = longKeys.admit(list.key(first))
      const sent = index.next(first) === Found.None ? list.value(first) : yield* valuesFrom(index, first, pacer)
      let values = sent
      if (charsetSentinel && key === SENTINEL) {
        if (typeof sent === 'string') continue
        values = sent.length === 2 ? sent[1] : sent.slice(1)
      }
      if (entities) values = typeof values === 'string' ? readEntities(values) : values.map(readEntities)
      tree.add(key, values)
      pacer.spend(Cost.Property + 16 * key.length)
      if (pacer.isDue) yield
    }
    return yield* tree.finish(pacer)
  }
}

/** The values of a key that came more than once, which may be millions of times. */
function* valuesFrom(index: KeyIndex, first: number, pacer: Pacer): Generator<void, string[]> {
  const values: string[] = []
  for (let field = first; field !== Found.None; field = index.next(field)) {
    values.push(index.list.value(field))
    pacer.spend(Cost.Field)
    if (pacer.isDue) yield
  }
  return values
}

function checkCharset(label: string): string {
  if (findCharset(label)) return label
  throw unsupportedCharset(label)
}

/** Browsers write a character that the page's charset lacks as `&#9786;`. */
function readEntities(value: string): string {
  const character = (_entity: string, digits: string): string =>
    Number(digits) > 0x10ffff ? REPLACEMENT : String.fromCodePoint(Number(digits))
  return value.replace(/&#(\d+);/g, character).replace(/\p{Cs}/gu, REPLACEMENT)
}
