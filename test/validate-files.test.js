// Files in a schema: what it is given for them, and what it provides for at each key.
import { text } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { receive, validate } from 'formtap'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { countingKey, pathOfKey, placeInSchema, ruleKey } from '../src/schema/place.ts'

function formOf(...pairs) {
  const form = new FormData()
  for (const [key, value] of pairs) form.append(key, value)
  return form
}
const store = ({ stream }) => text(stream)
const storedElsewhere = (...pairs) =>
  receive(new Request('http://localhost', { method: 'POST', body: formOf(...pairs) }), { store })
const photo = new File(['hello'], 'a.png', { type: 'image/png' })

describe('a file that a function has stored', () => {
  const Profile = z.object({ photo: z.file().mime('image/png').max(5) })

  test('reaches the schema as a File, which leads back to its record', async () => {
    const upload = await storedElsewhere(['photo', photo])
    const data = await validate(upload, Profile)
    expect([data.photo.name, data.photo.type, data.photo.size]).toEqual(['a.png', 'image/png', 5])
    expect(inspect(data)).toContain('a.png')
    expect([upload.file(data.photo).stored, upload.file(photo)]).toEqual(['hello', undefined])
  })

  test('cannot be imitated by text', async () => {
    const upload = await storedElsewhere(['photo.name', 'a.png'], ['photo.size', '5'], ['photo.type', 'image/png'])
    await expect(validate(upload, Profile)).rejects.toMatchObject({ status: 422, key: 'photo' })
  })

  test.each([z.object({ photo: z.string() }), type({ photo: 'string' }), v.object({ photo: v.string() })])(
    'is an ordinary issue where text is wanted',
    async (schema) => {
      await expect(validate(await storedElsewhere(['photo', photo]), schema)).rejects.toMatchObject({ key: 'photo' })
    },
  )

  test.each([
    (file) => file.text(),
    (file) => file.bytes(),
    (file) => file.arrayBuffer(),
    (file) => file.stream(),
    (file) => file.slice(1),
    (file) => new Blob([file]),
    (file) => new File([file], 'b'),
    (file) => new Response(file).text(),
  ])('refuses to be read by %s', async (read) => {
    const data = await validate(await storedElsewhere(['photo', photo]), Profile)
    await expect(async () => read(data.photo)).rejects.toThrow(/went to your store function/)
  })
})

describe('the place of a key', () => {
  const png = z.file().mime('image/png').max(10)
  const Listing = z.object({
    title: z.string(),
    details: z.object({ price: z.number() }).optional(),
    cover: z.file().mime(['image/png', 'image/jpeg']).max(20).nullable(),
    papers: z.array(png.meta({ id: 'paper' })).max(5),
    items: z.array(z.object({ photo: png })).max(4),
    either: z.union([png, z.array(z.file().mime('image/gif').max(30)).max(2)]),
    byId: z.record(z.string(), png),
    pair: z.tuple([z.string(), png]),
    vague: z.instanceof(File),
  })
  const pngs = (maxCount) => ({ accept: ['image/png'], maxBytes: 10, maxCount })
  const any = { accept: undefined, maxBytes: undefined, maxCount: undefined }

  test.each([
    ['cover', { accept: ['image/png', 'image/jpeg'], maxBytes: 20, maxCount: 1 }],
    ...['papers', 'papers[]', 'papers[3]', 'papers.3'].map((key) => [key, pngs(5)]),
    ...['items[3][photo]', 'items[3].photo', 'items.photo'].map((key) => [key, pngs(1)]),
    ['items[][photo]', pngs(4)],
    ['either', { accept: ['image/png', 'image/gif'], maxBytes: 30, maxCount: 2 }],
    ['byId[7]', pngs(undefined)],
    ['byId[a]', pngs(1)],
    ['pair[1]', pngs(2)],
    ['vague', any],
    ...['title', 'other', 'cover[a]', 'pair[0]', 'details.price', `vague${'[a]'.repeat(33)}`].map((key) => [key]),
  ])('%s takes %j', (key, file) => {
    expect(placeInSchema(Listing, key, {})).toEqual({ file, takesJson: false })
  })

  test.each(['details', 'items', 'items[2]', 'items[]'])('%s takes JSON', (key) => {
    expect(placeInSchema(Listing, key, {})).toEqual({ file: undefined, takesJson: true })
  })

  test('what JSON Schema cannot describe takes any file', () => {
    const schema = v.object({ a: v.file() })
    for (const each of [schema, toStandardJsonSchema(schema), type({ a: 'File' })]) {
      expect(placeInSchema(each, 'a', {}).file).toEqual(any)
    }
    expect(placeInSchema(toStandardJsonSchema(schema), 'b', {}).file).toBeUndefined()
  })

  test.each([
    ['papers', 'papers', 'papers', ['papers']],
    ['papers[]', 'papers', 'papers', ['papers']],
    ['papers.3', 'papers', 'papers', ['papers', 3]],
    ['items[3].photo', 'items[3][photo]', 'items[][photo]', ['items', 3, 'photo']],
    ['items[].photo', 'items[][photo]', 'items[][photo]', ['items', 'photo']],
    ['7', '7', '7', ['7']],
  ])('%s counts as %s, under the rule %s', (key, ...expected) => {
    expect([countingKey(key, {}), ruleKey(key), pathOfKey(key, {})]).toEqual(expected)
  })
})
