import type { IncomingMessage, ServerResponse } from 'node:http'
import { Byte } from '../../core/bytes.js'
import { type Charset, findCharset, REPLACEMENT, UTF8 } from '../../core/charset.js'
import type { NestedObject } from '../../nest/branch.js'
import { get } from '../../query/decode.js'
import { FieldList } from '../../query/field-list.js'
import { QueryMap } from '../../query/query-map.js'
import { charsetOf, FORM_TYPE } from '../../request/rules.js'
import { collect } from '../../streams/collect.js'
import { limitedTo, readBytes } from '../read-bytes.js'
import { isSmall, parseSmall, readSmall } from '../small-forms.js'
import { ExpressBody } from './body.js'
import { encodingWasSet, failedVerification, refusedEncoding, tooManyParameters, unsupportedCharset } from './errors.js'
import type { Config } from './options.js'

/** The field in which Rails sends a check mark, and what that mark looks like in each charset. */
const SENTINEL = 'utf8'
const SENTINEL_CHARSETS = new Map([
  ['✓', 'utf-8'],
  ['&#10003;', 'iso-8859-1'],
])

/** One request's way to its `req.body`. */
export class ExpressRequest {
  readonly #req: IncomingMessage
  readonly #res: ServerResponse
  readonly #config: Config
  #label: string
  /** body-parser counts the stretches between ampersands, empty ones too. */
  #parameters = 1
  /** It also drops a BOM that starts the body, as one saved from an editor may. */
  #startsWithBom: boolean | undefined

  constructor(req: IncomingMessage, res: ServerResponse, config: Config) {
    this.#req = req
    this.#res = res
    this.#config = config
    this.#label = charsetOf(req.headers['content-type'] ?? '')?.toLowerCase() ?? config.defaultCharset
  }

  async read(): Promise<NestedObject> {
    const req = this.#req
    const { charsetField, charsetSentinel, inflate, limit, strictText, verify } = this.#config
    const encoding = req.headers['content-encoding']?.toLowerCase() ?? 'identity'
    if (charsetField === undefined) this.#charset()
    if (!inflate && encoding !== 'identity') throw refusedEncoding(encoding)
    if (req.readableEncoding) throw encodingWasSet()

    if (isSmall(req, limit)) {
      const bytes = await new Promise<Buffer>((resolve, reject) => {
        readSmall(req, (error, read) => (error ? reject(error) : resolve(read)))
      })
      this.#preview(bytes)
      this.#count(bytes)
      const list = new FieldList()
      parseSmall(bytes, this.#charset(), strictText, list)
      return this.#build(new QueryMap(list))
    }

    // The type option has had its say, and the charset is passed by itself.
    const headers = {
      'content-type': FORM_TYPE,
      'content-encoding': encoding,
      'content-length': req.headers['content-length'],
    }
    const bytes = (verify || charsetSentinel || charsetField !== undefined) && (await readBytes(req, headers, limit))
    if (bytes) this.#preview(bytes)
    const onBytes = (chunk: Uint8Array): void => this.#count(chunk)
    const options = { charset: this.#charset().name, onBytes, strictText, limits: limitedTo(limit) }
    return this.#build(await (bytes ? collect(bytes, options) : collect(req, { ...options, headers })))
  }

  #charset(): Charset {
    const charset = findCharset(this.#label)
    if (!charset) throw unsupportedCharset(this.#label)
    return charset
  }

  /** Runs the options that need the whole body before it is parsed. */
  #preview(bytes: Buffer): void {
    const { charsetField, charsetSentinel, verify } = this.#config
    try {
      verify?.(this.#req, this.#res, bytes, this.#label)
    } catch (error) {
      throw failedVerification(error, bytes)
    }
    if (charsetSentinel) this.#label = SENTINEL_CHARSETS.get(get(bytes, SENTINEL, { only: [SENTINEL] })) ?? this.#label
    if (charsetField !== undefined) this.#label = get(bytes, charsetField, { only: [charsetField] }) || this.#label
  }

  #count(chunk: Uint8Array): void {
    this.#startsWithBom ??= chunk[0] === 0xef
    for (let at = chunk.indexOf(Byte.Ampersand); at !== -1; at = chunk.indexOf(Byte.Ampersand, at + 1))
      this.#parameters++
    if (this.#parameters > this.#config.parameterLimit) throw tooManyParameters()
  }

  #build(form: QueryMap): NestedObject {
    const { charsetSentinel, depth, numericEntities } = this.#config
    const body = new ExpressBody(depth, Math.max(100, this.#parameters))
    const entities = numericEntities && this.#charset() !== UTF8
    form.eachProperty((sentKey, sent) => {
      const key = this.#startsWithBom ? sentKey.replace(/^\uFEFF/, '') : sentKey
      this.#startsWithBom = false
      let values = sent
      if (charsetSentinel && key === SENTINEL) {
        if (typeof sent === 'string') return
        values = sent.length === 2 ? sent[1] : sent.slice(1)
      }
      if (entities) values = typeof values === 'string' ? readEntities(values) : values.map(readEntities)
      body.add(key, values)
    })
    return body.finish()
  }
}

/** Browsers write a character that the page's charset lacks as `&#9786;`. */
function readEntities(value: string): string {
  const character = (_entity: string, digits: string): string =>
    Number(digits) > 0x10ffff ? REPLACEMENT : String.fromCodePoint(Number(digits))
  return value.replace(/&#(\d+);/g, character).replace(/\p{Cs}/gu, REPLACEMENT)
}
