import type { Chunk } from '../../core/bytes.js'
import type { Plan } from '../../http/plan.js'
import { RecordBuilder } from '../../query/record.js'
import { HeldChunks, type Lookahead } from '../../read/lookahead.js'
import type { Ending, Sink } from '../../read/sink.js'
import { toBuffer } from '../whole-body.js'

export type Done = (error: Error | null, body?: unknown) => void

/** A body's prototype, as empty as that of @fastify/formbody. V8 fills an object with none more slowly. */
const BARE: object = Object.create(null)

/** Builds `request.body`: a record, or whatever the `parser` option makes of the text. */
export class BodySink extends RecordBuilder implements Sink {
  readonly #parser: ((text: string) => unknown) | undefined
  #parsed: unknown
  #done: Done | undefined

  constructor(parser: ((text: string) => unknown) | undefined, done: Done) {
    super(BARE)
    this.#parser = parser
    this.#done = done
  }

  lookahead(plan: Plan): Lookahead | undefined {
    const parser = this.#parser
    if (parser === undefined) return undefined
    const held = new HeldChunks(plan)
    const write = (chunk: Chunk, last: boolean): ReturnType<Lookahead['write']> => {
      held.add(chunk)
      if (!last) return undefined
      this.#parsed = parser(toBuffer(held.chunks).toString())
      return { chunks: [], charset: 'utf-8' }
    }
    return { write }
  }

  settle(ending: Ending, error: unknown): void {
    const done = this.#done
    this.#done = undefined
    if (ending === 'complete') done?.(null, this.#parser ? this.#parsed : this.record)
    else done?.(error as Error)
  }
}
