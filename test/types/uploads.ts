// Compiled, not run: by test/package.test.js, against the installed package.
import type { IncomingMessage } from 'node:http'
import type { Readable } from 'node:stream'
import { encodeMultipart, FormParser, fields, type QueryMap, receive, validate } from 'formtap'
import * as web from 'formtap/web'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

declare const req: IncomingMessage
declare const request: Request

for await (const field of fields(req, { multipart: true })) {
  if (field.stream) expectTypeOf(field.filename).toEqualTypeOf<string>()
  else expectTypeOf(field.value).toEqualTypeOf<string>()
}
for await (const field of fields(req, { multipart: true, stream: ['note'] })) {
  if (field.stream) expectTypeOf(field.filename).toEqualTypeOf<string | undefined>()
}
for await (const { stream } of web.fields(request, { multipart: true })) {
  expectTypeOf(stream).toEqualTypeOf<ReadableStream<Uint8Array> | undefined>()
}
new FormParser({ multipart: true }).on('stream', (_key, _stream, { filename }) => {
  expectTypeOf(filename).toExtend<string | undefined>()
})

const inMemory = await receive(req, { limits: { files: 1, fileBytes: 1, textBytes: 1 } })
expectTypeOf(inMemory.form).toEqualTypeOf<QueryMap>()
expectTypeOf(inMemory.file('photo')?.file).toEqualTypeOf<File | undefined>()
// @ts-expect-error Only a directory gives a path.
inMemory.files[0].savedAs

const saved = await receive(req, { store: { directory: 'incoming' } })
expectTypeOf(saved.files[0].savedAs).toEqualTypeOf<string>()
expectTypeOf(await validate(saved, z.object({ n: z.number() }))).toEqualTypeOf<{ n: number }>()

const stored = await receive(req, {
  async store({ stream, filename }) {
    expectTypeOf(stream).toEqualTypeOf<Readable>()
    return { id: filename.length }
  },
  remove: ({ id }) => expectTypeOf(id).toEqualTypeOf<number>(),
})
expectTypeOf(stored.files[0].stored).toEqualTypeOf<{ id: number }>()

await web.receive(request, { store: ({ stream }) => stream.cancel() })
// @ts-expect-error The Web has no directories.
await web.receive(request, { store: { directory: 'incoming' } })
// @ts-expect-error Only a function needs it.
await receive(req, { store: 'memory', remove() {} })

expectTypeOf(encodeMultipart(saved.toFormData()).length).toEqualTypeOf<number | undefined>()
encodeMultipart(fields(req, { multipart: true }))
encodeMultipart(web.fields(request, { multipart: true }))
encodeMultipart([['title', 'T'], { key: 'photo', stream: req, filename: 'a.png', type: 'image/png' }])
encodeMultipart({ user: { photo: new Blob([]) } }, { nested: true })
// @ts-expect-error An object needs nested.
encodeMultipart({ user: { name: 'Zoë' } })
// @ts-expect-error Multipart escapes no value.
encodeMultipart({ a: '1' }, { escape: 'php' })
