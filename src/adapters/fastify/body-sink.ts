import { ignore } from '../../core/errors.js'
import { specimens } from '../../core/specimen.js'
import type { Plan } from '../../http/plan.js'
import { RecordBuilder } from '../../query/record.js'
import { HeldChunks, type Lookahead } from '../../read/lookahead.js'
import type { Ending, Sink } from '../../read/sink.js'
import { toBuffer } from '../whole-body.js'
import type { FormtapOptions } from './options.js'
import { PayloadSource } from './payload.js'

export type Done = (error: Error | null, body?: unknown) => void

/** A body's prototype, as empty as that of @fastify/formbody. V8 fills an object with none more slowly. */
const BARE: object = Object.create(null)

/** Builds `request.body`: a record, or whatever the `parser` option makes of the text. */
export class BodySink extends RecordBuilder implements Sink {
  readonly #request: object
  readonly #options: FormtapOptions
  #parsed: unknown
  #done: Done | undefined

  constructor(request: object, options: FormtapOptions, done: Done) {
    super(BARE)
    this.#request = request
    this.#options = options
    this.#done = done
    keepSpecimens()
  }

  lookahead(plan: Plan): Lookahead | undefined {
    const { parser, rawBody } = this.#options
    if (!parser && !rawBody) return undefined
    const held = new HeldChunks(plan)
    return (chunk, last) => {
      held.add(chunk)
      if (!last) return undefined
      const bytes = toBuffer(held.chunks)
      if (rawBody) Object.assign(this.#request, { rawBody: bytes })
      this.#parsed = parser?.(bytes.toString())
      return { chunks: parser ? [] : held.chunks, charset: undefined }
    }
  }

  settle(ending: Ending, error: unknown): void {
    const done = this.#done
    this.#done = undefined
    if (ending === 'complete') done?.(null, this.#options.parser ? this.#parsed : this.record)
    else done?.(error as Error)
  }
}

const NO_PAYLOAD = [] as never
const keepSpecimens = specimens(() => [
  new BodySink({}, {}, ignore),
  new PayloadSource({ raw: NO_PAYLOAD, headers: {} } as never, NO_PAYLOAD, 0),
])
