// From the same bytes to the same typed data, checked by Zod. Each peer has its schema written in its own way.
import { unstable_coerceFormValue as coerceFormValue, parseWithZod } from '@conform-to/zod/v4'
import { decode, validate } from 'formtap'
import { z } from 'zod'
import { zfd } from 'zod-form-data'
import { makeBody } from './bodies.js'

/** Keys in the one dialect that all three read. An unticked checkbox is not sent. */
function* order(random) {
  yield ['email', `${random.word(3, 10)}@${random.word(4, 9)}.example`]
  yield ['name', random.words(2)]
  yield ['age', String(random.between(18, 90))]
  yield ['terms', 'on']
  for (let row = 0; ; row++) {
    // A body may end after any field, so a row's required field comes first.
    yield [`items[${row}].sku`, `${random.word(3, 3).toUpperCase()}-${random.below(1e5)}`]
    yield [`items[${row}].price`, (random.below(1e5) / 100).toFixed(2)]
    yield [`items[${row}].quantity`, String(random.between(1, 500))]
    if (random.below(2) === 0) yield [`items[${row}].gift`, 'on']
  }
}

export const STRUCTURED_BODIES = {
  '100 B': () => makeBody(order, 100),
  '2 KB': () => makeBody(order, 2000),
  '200 KB': () => makeBody(order, 200_000),
}

/** The order's schema, from a library's ways to ask for each kind of field. */
function orderSchema({ number, checkbox }) {
  const item = z.object({
    sku: z.string(),
    price: number(z.number().nonnegative().optional()),
    quantity: number(z.number().int().optional()),
    gift: checkbox(),
  })
  return z.object({
    email: z.email(),
    name: z.string().min(1),
    age: number(z.number().int().min(18)),
    terms: checkbox(),
    items: z.array(item),
  })
}

const same = (schema) => schema
const PLAIN = orderSchema({ number: same, checkbox: () => z.boolean() })
const FORM_DATA = zfd.formData(orderSchema({ number: zfd.numeric, checkbox: zfd.checkbox }))
// Conform would otherwise rebuild its coercing schema on every call.
const CONFORM = {
  schema: coerceFormValue(orderSchema({ number: same, checkbox: () => z.boolean().default(false) })),
  disableAutoCoercion: true,
}

// Both peers take URLSearchParams, which is made much sooner than FormData.
const searchParams = ({ bytes }) => new URLSearchParams(bytes.toString())

/** What they must return: the same typed data. Conform's has `undefined` for some absent members. */
export const VALIDATED = {
  'validate(decode)': async ({ bytes }) => await validate(decode(bytes), PLAIN),
  'zod-form-data': async (body) => FORM_DATA.parse(searchParams(body)),
  'Conform, parseWithZod': async (body) => parseWithZod(searchParams(body), CONFORM).value,
}
