import type { Chunk } from '../../core/bytes.js'
import type { Plan } from '../../http/plan.js'
import { HeldChunks, type Lookahead, searchForCharset } from '../../read/lookahead.js'
import type { Config } from './options.js'

/** The field in which Rails sends a check mark, and what that mark looks like in each charset. */
export const SENTINEL = 'utf8'
const SENTINEL_CHARSETS = new Map([
  ['✓', 'utf-8'],
  ['&#10003;', 'iso-8859-1'],
])

/** Serves the options that need the whole body before it is parsed. `decide` gets it, and the charset it names. */
export function preview(
  { charsetField, charsetSentinel }: Config,
  plan: Plan,
  decide: (chunks: Chunk[], named: string | undefined) => string,
): Lookahead {
  const held = new HeldChunks(plan)
  // Parameters are counted by the parse itself, after `verify` has had its say.
  const unlimited = { ...plan, limits: { ...plan.limits, fields: Infinity } }
  const field = charsetField === undefined ? undefined : searchForCharset(charsetField, {}, unlimited)
  const sentinel = charsetSentinel ? searchForCharset(SENTINEL, {}, unlimited) : undefined
  return (chunk, last) => {
    held.add(chunk)
    field?.write(chunk, last)
    sentinel?.write(chunk, last)
    if (!last) return undefined
    const { chunks } = held
    return { chunks, charset: decide(chunks, field?.label ?? SENTINEL_CHARSETS.get(sentinel?.label ?? '')) }
  }
}
