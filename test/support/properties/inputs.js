// Random inputs that several topics draw on.
import fc from 'fast-check'

export const pieces = (choices, maxLength) =>
  fc.array(fc.constantFrom(...choices), { maxLength, size: 'max' }).map((list) => list.join(''))
export const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
export const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 70_000 })), {
  minLength: 1,
  maxLength: 4,
})

export const anyUnits = fc.oneof(
  fc.string({ unit: 'binary' }),
  pieces(['a', ' ', '*', '~', '+', '&', '=', '%', '%41', 'é', '\ud83c', '\udf75', '?'], 30),
)
export const anyText = anyUnits.map((text) => text.toWellFormed())
export const longText = fc.tuple(anyUnits, fc.integer({ min: 1, max: 3000 })).map(([text, times]) => text.repeat(times))

/** Pairs in the order that a QueryMap gives them. */
export const grouped = (pairs) =>
  [...new Set(pairs.map(([key]) => key))].flatMap((key) => pairs.filter(([other]) => other === key))
