// Compiled, not run: by test/project/package.test.js, against the installed package.
import type { Readable } from 'node:stream'
import Fastify from 'fastify'
import type { QueryMap } from 'formtap'
import formtap from 'formtap/fastify'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const app = Fastify()
await app.register(formtap)

const Profile = z.object({ age: z.number(), photo: z.file() })
const upload = { schema: Profile, store: { directory: 'incoming' }, hash: 'sha256' }

app.post<{ Body: z.infer<typeof Profile> }>('/', { config: { upload } }, async (request) => {
  expectTypeOf(request.upload.data.age).toEqualTypeOf<number>()
  expectTypeOf(request.upload.form).toEqualTypeOf<QueryMap>()
  expectTypeOf(request.upload.file(request.body.photo)?.savedAs).toEqualTypeOf<string | undefined>()
  expectTypeOf(request.upload.files[0].hash).toEqualTypeOf<string | undefined>()
  request.upload.keep()
})

app.post('/', { config: { upload: async ({ id }) => ({ store: { directory: id } }) } }, async (request) => {
  expectTypeOf(request.upload.data).toBeUnknown()
})

app.post(
  '/',
  {
    config: {
      upload: {
        files: { photo: { accept: ['image/*'], maxBytes: 1000 } },
        store: {
          async save({ stream }, { signal }) {
            expectTypeOf(stream).toEqualTypeOf<Readable>()
            return { aborted: signal.aborted }
          },
          remove: (stored: { aborted: boolean }) => stored.aborted,
        },
      },
    },
  },
  async (request) => expectTypeOf(request.upload.files[0].stored).toBeUnknown(),
)

// @ts-expect-error There is no such store.
app.post('/', { config: { upload: { store: 'disk' } } }, async () => 'done')
// @ts-expect-error A function has to give options.
app.post('/', { config: { upload: () => {} } }, async () => 'done')
// @ts-expect-error There is no such store.
app.post('/', { config: { upload: () => ({ store: 'disk' }) } }, async () => 'done')
