// Compiled, not run: by test/project/package.test.js, against the installed package.
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { decode, encode, encodeStream, FormError, type FormIssue, nest, receive, splitKey, validate } from 'formtap'
import * as v from 'valibot'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const form = decode('')
const Zod = z.object({ n: z.number().default(1), day: z.coerce.date() })

expectTypeOf(await validate(form, Zod)).toEqualTypeOf<{ n: number; day: Date }>()
expectTypeOf(await validate(new FormData(), type({ tags: 'string[]' }))).toEqualTypeOf<{ tags: string[] }>()
expectTypeOf(await validate([['ok', 'on']], toStandardJsonSchema(v.object({ ok: v.boolean() })))).toEqualTypeOf<{
  ok: boolean
}>()

const upload = await receive(new Request('http://localhost'), { store: () => 7 })
const { doc } = await validate(upload, z.object({ doc: z.instanceof(File) }), { dots: false, appends: 'merge' })
expectTypeOf(upload.file(doc)?.stored).toEqualTypeOf<number | undefined>()
expectTypeOf(upload.file((await validate(upload, z.object({ doc: z.file() }))).doc)?.key).toEqualTypeOf<
  string | undefined
>()
// @ts-expect-error A record is not a form.
await validate({ n: '1' }, Zod)
// @ts-expect-error Nor is a JSON Schema a Standard Schema.
await validate(form, { type: 'object' })
expectTypeOf(new FormError('ERR_FORM_INVALID', '').issues).toEqualTypeOf<readonly FormIssue[] | undefined>()

nest(form, { dots: true, appends: 'merge' })
splitKey('a.b', { dots: true })
expectTypeOf([...form.values()]).toEqualTypeOf<string[]>()
expectTypeOf(form.has('n', 1)).toEqualTypeOf<boolean>()

encode({ link: new URL('https://shop.example') }, { escape: 'php' })
encode({ at: new Date() }, { replacer: (_key, value) => String(value) })
encodeStream({ none: null }, { replacer: (_key, value) => value ?? '' })
// @ts-expect-error A date needs a replacer.
encode({ at: new Date() })
