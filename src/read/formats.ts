import type { Settings } from '../format/settings.js'
import type { FormatTokenizer, Handlers } from '../format/tokenizer.js'
import type { Plan } from '../http/plan.js'
import { MultipartTokenizer } from '../multipart/tokenizer.js'
import { Tokenizer } from '../urlencoded/tokenizer.js'

/** With `lasting` chunks, the tokenizer may hand on views of them. */
export function createTokenizer(handlers: Handlers, settings: Settings, plan: Plan, lasting: boolean): FormatTokenizer {
  if (plan.boundary === undefined) return new Tokenizer(handlers, settings)
  return new MultipartTokenizer(handlers, settings, plan.boundary, lasting)
}
