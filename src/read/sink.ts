import type { Chunk } from '../core/bytes.js'
import type { Handlers } from '../format/tokenizer.js'
import type { Plan } from '../http/plan.js'
import type { Lookahead } from './lookahead.js'

/**
 * How reading ended. After a `'faulty'` body the fields before the fault are still wanted. A source that has `'died'`
 * fails whatever waits. A caller that has `'stopped'` wants nothing more. Each may follow those before it in this list.
 */
export type Ending = 'complete' | 'faulty' | 'died' | 'stopped'

/** Where fields go. */
export interface Sink extends Handlers {
  /** Asked after each slice. A sink that says no calls the driver's `resume` later. Default: yes. */
  wantsMore?(): boolean
  settle(ending: Ending, error: unknown): void
  /** What has to see the body before it is parsed, if anything does. */
  lookahead?(plan: Plan): Lookahead | undefined
  /** Sees the start of the undecoded body. */
  firstSlice?(slice: Chunk): void
  /** Takes an item of the source that is not a chunk. */
  item?(item: unknown): void
}
