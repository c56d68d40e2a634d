// The kinds of HTTP message, told apart by their shape so that nothing here needs a `node:` import.
import { isObject } from '../core/check-options.js'
import { FormError } from '../core/errors.js'

/** Headers as Node or fetch has them. Names may be in any letter case. */
export type HeadersLike =
  { get(name: string): string | null } | Readonly<Record<string, string | readonly string[] | number | undefined>>

export interface NodeStream {
  readonly destroyed: boolean
  readonly readableEnded: boolean
  readonly readableDidRead: boolean
  readonly errored: Error | null
  /** An HTTP/2 body that is cut off shows it in one of these three alone, and then ends as if it were whole. */
  readonly aborted?: boolean
  readonly rstCode?: number
  readonly stream?: { rstCode: number; endAfterHeaders: boolean }
  readonly socket?: { destroy(): unknown } | null
  read(): unknown
  prependListener(event: string, listener: () => void): this
  on<Value>(event: string, listener: (value: Value) => void): this
  off<Value>(event: string, listener: (value: Value) => void): this
  pause(): this
  resume(): this
  destroy(): this
}

/** An `IncomingMessage` or an `Http2ServerRequest`. */
interface NodeMessage extends NodeStream {
  readonly headers: HeadersLike
  readonly httpVersionMajor: number
  readonly method?: string | null
}

/** A fetch `Request` or `Response`. */
export interface FetchMessage {
  readonly headers: HeadersLike
  readonly body: ReadableStream<Uint8Array> | null
  readonly bodyUsed: boolean
}

export function isNodeStream(source: unknown): source is NodeStream {
  return isObject(source) && 'pause' in source && 'on' in source
}

export function isNodeMessage(source: unknown): source is NodeMessage {
  return isNodeStream(source) && 'headers' in source
}

/** Whether the stream is a request that a server has yet to answer, which destroying it would prevent. */
export function awaitsAnswer(stream: NodeStream): boolean {
  return isNodeMessage(stream) ? Boolean(stream.method) : 'respond' in stream
}

export function isFetchMessage(source: unknown): source is FetchMessage {
  return isObject(source) && 'bodyUsed' in source
}

export function isResponse(source: unknown): boolean {
  return isFetchMessage(source) && 'status' in source
}

export function header(headers: HeadersLike, name: string): string | undefined {
  if (typeof headers.get === 'function') return headers.get(name) ?? undefined
  const record = headers as Record<string, unknown>
  let value = record[name]
  if (value === undefined) {
    for (const key in record) if (key.length === name.length && key.toLowerCase() === name) value = record[key]
  }
  return value === undefined ? undefined : String(value)
}

/** Whether the message itself shows that no body follows. */
export function lacksBody(source: unknown): boolean {
  if (isFetchMessage(source)) return source.body === null
  if (!isNodeMessage(source)) return false
  if (source.httpVersionMajor === 2) return source.stream?.endAfterHeaders === true
  // Only a request must announce its body. A response may run until its connection closes.
  if (source.httpVersionMajor !== 1 || !source.method) return false
  return (header(source.headers, 'content-length') ?? header(source.headers, 'transfer-encoding')) === undefined
}

/** Reading what is left of a body would give a wrong form, or wait for ever. */
export function checkUnread(source: unknown): void {
  const stream = isFetchMessage(source) ? source.body : source
  const consumed = isNodeStream(source)
    ? source.readableDidRead && (source.readableEnded || isNodeMessage(source))
    : (isFetchMessage(source) && source.bodyUsed) || (isObject(stream) && 'locked' in stream && stream.locked)
  if (consumed) throw bodyConsumed()
}

export function bodyConsumed(): FormError {
  return new FormError(
    'ERR_FORM_BODY_CONSUMED',
    'Something else has read the body; run this before any body parser, or on a serverless platform ' +
      'use decode(req.rawBody)',
  )
}
