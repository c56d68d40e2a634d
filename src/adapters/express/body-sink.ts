import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Chunk } from '../../core/bytes.js'
import { ignore } from '../../core/errors.js'
import { Cost, type Pacer } from '../../core/pacer.js'
import { specimens } from '../../core/specimen.js'
import type { Run } from '../../format/tokenizer.js'
import { FORM_TYPE } from '../../http/headers.js'
import type { Plan } from '../../http/plan.js'
import type { NestedObject } from '../../nest/branch.js'
import { FieldList } from '../../query/field-list.js'
import { Found, KeyIndex } from '../../query/key-index.js'
import { LongKeys } from '../../query/long-keys.js'
import { Driver } from '../../read/driver.js'
import type { Lookahead } from '../../read/lookahead.js'
import type { Ending, Sink } from '../../read/sink.js'
import type { Source } from '../../sources/source.js'
import { toSource } from '../../sources/to-source.js'
import { findCharset, REPLACEMENT, UTF8 } from '../../text/charset.js'
import { FRAMEWORK_LIMITS, toBuffer } from '../whole-body.js'
import { encodingWasSet, failedVerification, tooManyParameters, unsupportedCharset } from './errors.js'
import type { Config } from './options.js'
import { preview, SENTINEL } from './preview.js'
import { BodyTree } from './tree.js'

/** How many fields are indexed at a time. A `Map` would hold the event loop whenever it grew. */
const BATCH = 1024

/** One request's way to its `req.body`. body-parser groups the values by key first, and then places each key. */
export class BodySink implements Sink {
  readonly #req: IncomingMessage
  readonly #res: ServerResponse
  readonly #config: Config
  readonly #resolve: (body: NestedObject) => void
  readonly #reject: (error: unknown) => void
  readonly #list = new FieldList()
  #driver!: Driver
  #label = ''
  /** body-parser drops a BOM that starts the body, as one saved from an editor may. */
  #startsWithBom = false

  constructor(
    req: IncomingMessage,
    res: ServerResponse,
    config: Config,
    resolve: (body: NestedObject) => void,
    reject: (error: unknown) => void,
  ) {
    this.#req = req
    this.#res = res
    this.#config = config
    this.#resolve = resolve
    this.#reject = reject
    keepSpecimens()
  }

  /** `sent` is the charset in the Content-Type. */
  start(sent: string | undefined): void {
    const { charsetField, defaultCharset, reading } = this.#config
    this.#label = sent?.toLowerCase() ?? defaultCharset
    if (sent !== undefined && charsetField === undefined) checkCharset(this.#label)
    if (this.#req.readableEncoding) throw encodingWasSet()
    this.#driver = new Driver(asForm(this.#req, sent), this, reading, FRAMEWORK_LIMITS)
    this.#driver.start()
  }

  lookahead(plan: Plan): Lookahead | undefined {
    const { charsetField, charsetSentinel, verify } = this.#config
    this.#label = plan.charset?.toLowerCase() ?? this.#label
    if (!verify && !charsetSentinel && charsetField === undefined) return undefined
    return preview(this.#config, plan, (chunks, named) => {
      if (verify) this.#verify(verify, toBuffer(chunks))
      this.#label = named ?? this.#label
      return checkCharset(this.#label)
    })
  }

  firstSlice(slice: Chunk): void {
    this.#startsWithBom = slice[0] === 0xef || slice[0] === '\uFEFF'
  }

  field(key: string, value: string): void {
    this.#list.field(key, value)
  }

  run(run: Run): number {
    return this.#list.run(run)
  }

  settle(ending: Ending, error: unknown): void {
    // body-parser counts the stretches between ampersands, empty ones too.
    const parameters = this.#driver.tokenizer?.segments ?? 0
    if (ending !== 'complete') this.#reject(error)
    else if (parameters > this.#config.parameterLimit) this.#reject(tooManyParameters())
    else this.#driver.pacer.run(this.#build(parameters), this.#resolve, this.#reject)
  }

  #verify(verify: NonNullable<Config['verify']>, bytes: Buffer): void {
    try {
      verify(this.#req, this.#res, bytes, this.#label)
    } catch (error) {
      throw failedVerification(error, bytes)
    }
  }

  /** Yields whenever the event loop is due a turn. */
  *#build(parameters: number): Generator<void, NestedObject> {
    const { charsetSentinel, depth, numericEntities } = this.#config
    const { pacer } = this.#driver
    const list = this.#list
    if (this.#startsWithBom) list.replace(0, list.key(0).replace(/^\uFEFF/, ''), list.value(0))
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

/** The request as a source of a form, whatever its type: the `type` option has had its say. */
function asForm(req: IncomingMessage, charset: string | undefined): Source {
  const source = toSource(req)
  const { headers } = req
  if (headers['content-type'] === FORM_TYPE) return source
  const type = charset === undefined ? FORM_TYPE : `${FORM_TYPE}; charset=${JSON.stringify(charset)}`
  source.message = { bodyless: false, headers: { ...headers, 'content-type': type } }
  return source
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

const keepSpecimens = specimens(() => [
  new BodySink({} as never, {} as never, {} as never, ignore, ignore),
  new BodyTree(0, 0),
])
