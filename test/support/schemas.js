import { decode, validate } from 'formtap'
import { expect } from 'vitest'

export const read = (body, schema, options) => validate(decode(body), schema, options)
export const refusal = (...args) => read(...args).then(expect.unreachable, (error) => error)
export const keysOf = async (...args) => (await refusal(...args)).issues.map(({ key }) => key).sort()
