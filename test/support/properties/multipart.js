import assert from 'node:assert/strict'
import fc from 'fast-check'
import { encodeMultipart, fields, receive } from 'formtap'
import { framed, got, headersFor, streamed } from '../multipart.js'
import { READERS } from '../readers.js'
import { referenceMultipart } from '../reference-multipart.js'
import { cutInto, gather, readAll } from '../tools.js'
import { anyText, maybe, pieces, sizes } from './inputs.js'

const mostly = (usual, rare, weight) => fc.oneof({ weight, arbitrary: usual }, { weight: 1, arbitrary: rare })
const one = (...choices) => fc.constantFrom(...choices)
const spelled = (...parts) => fc.tuple(...parts).map((list) => list.join(''))

// One character a byte. `@` stands for the boundary.
const ODD_NAME = ['a', '/', '\\', '.', ' ', ';', '=', '%22', '%0A', '%0a', '%41', '\\"', '"', '\xC3\xA9']
const BROKEN_TEXT = ['\xFF', '\xC3', '\x81', '\x810', '\x95\\', '\x1B$B', '\x1B(B', '\xEF\xBF\xBD']
const NEAR_DELIMITERS = [
  'x',
  '\r\n',
  '\r',
  '\n',
  '-',
  '--',
  '@',
  '--@',
  '\r\n--',
  '\r\n--@x',
  '\r\n--@-x',
  '\r\n--@ x',
  '\r\n--@--x',
]

const name = mostly(one('a', 'b', 'c'), mostly(pieces(ODD_NAME, 5), pieces([...ODD_NAME, ...BROKEN_TEXT], 3), 2), 2)
const parameter = (label, value) =>
  mostly(
    value.map((sent) => `; ${label}="${sent}"`),
    value.chain((sent) => one(`;${label.toUpperCase()}=${sent}`, ` ;\r\n\t${label} = "${sent}" `)),
    6,
  )
const partHead = spelled(
  mostly(
    one('Content-Disposition: form-data'),
    one('content-disposition:FORM-DATA', 'Content-Disposition: attachment'),
    8,
  ),
  parameter('name', name),
  fc.oneof(one(''), parameter('filename', mostly(name, one(''), 3))),
  mostly(
    one('', '\r\nContent-Type: image/png'),
    one(
      '\r\nCONTENT-TYPE: A/B',
      '\r\nContent-Transfer-Encoding: 8Bit',
      '\r\nX-Note: 1',
      '\r\nContent-Type: nonsense',
      '\r\nContent-Type: a/b+json',
      '\r\nContent-Type: multipart/mixed',
    ),
    3,
  ),
)
const charsetHead = spelled(
  one('Content-Disposition: form-data; name="a"\r\nContent-Type: text/plain; charset='),
  one('koi8-r', 'utf-8', 'shift_jis', 'unheard-of'),
)
const data = fc.oneof(
  { weight: 4, arbitrary: pieces(['x', 'word ', '%41', '\xC3\xA9'], 6) },
  { weight: 4, arbitrary: pieces(NEAR_DELIMITERS, 8) },
  { weight: 1, arbitrary: pieces(['x', ...BROKEN_TEXT], 4) },
  {
    weight: 1,
    arbitrary: fc.tuple(pieces(NEAR_DELIMITERS, 3), fc.nat(4000)).map(([unit, times]) => unit.repeat(times)),
  },
)
const bodyOf = (head) =>
  spelled(
    mostly(one(''), spelled(fc.oneof(one('', '\xEF\xBB\xBF'), data), one('\r\n', '\n', '')), 4),
    fc.array(spelled(head, one('\r\n\r\n'), data), { maxLength: 6 }).map((parts) => framed('@', parts).slice(0, -2)),
    mostly(one('\r\n', ''), spelled(one(' \t\r\n', '\n', '\r'), data), 3),
  )
const splice = fc.tuple(fc.nat(), fc.nat(3), pieces([...NEAR_DELIMITERS, ' ', '"', ';', ':', '\\', '\r\n--@\r\n'], 2))
const mutated = fc
  .tuple(bodyOf(partHead), fc.array(splice, { maxLength: 3 }), maybe(fc.nat()))
  .map(([body, splices, end]) => {
    const changed = splices.reduce((text, [place, drop, added]) => {
      const at = place % (text.length + 1)
      return text.slice(0, at) + added + text.slice(at + drop)
    }, body)
    return changed.slice(0, end && end % (changed.length + 1))
  })

const boundaries = one('b', '-', '--', 'xx', 'abababab', 'x x', '----WebKitFormBoundary7MA4YWxkTrZu0gW', 'x'.repeat(70))
const rarely = (arbitrary) => mostly(one(undefined), arbitrary, 3)
const keyList = rarely(fc.subarray(['a', 'b', 'c']))
const readOptions = fc.record({
  charset: rarely(one('windows-1252', 'gb18030', 'shift_jis', 'iso-2022-jp')),
  strictText: maybe(fc.boolean()),
  only: keyList,
  stream: keyList,
  limits: maybe(
    fc.record({
      keyBytes: rarely(fc.nat(6)),
      valueBytes: rarely(fc.nat(40)),
      fileBytes: rarely(fc.nat(40)),
      fields: rarely(fc.nat(5)),
      files: rarely(fc.nat(3)),
      headerBytes: rarely(fc.integer({ min: 38, max: 100 })),
      bodyBytes: rarely(fc.nat(600)),
    }),
  ),
})

const agreesWithReference = (bodies) =>
  fc.asyncProperty(
    bodies,
    boundaries,
    sizes,
    readOptions,
    one(...READERS),
    async (text, boundary, cuts, options, read) => {
      const body = Buffer.from(text.replaceAll('@', boundary), 'latin1')
      const chunks = cutInto(
        body,
        cuts.map((size) => size + (body.length >> 9)),
      )
      const expected = referenceMultipart(body, boundary, options)
      const all = { ...options, multipart: true, headers: headersFor(boundary) }
      assert.deepEqual(await read(chunks, all), expected)
      assert.deepEqual(await read([body], all), expected)
    },
  )

// The platform writes every line end as CRLF, and no sender can spell an escape as itself.
const portable = anyText.map((text) => text.replace(/\r\n?|\n/g, '\r\n').replace(/%(?=22|0[AD])/gi, '_'))
// Its reader drops a BOM, and refuses some names that have a backslash.
const harmless = portable.map((text) => text.replace(/[\uFEFF\\]/g, '_'))
const entriesOf = (text) =>
  fc.array(
    fc.tuple(
      text,
      fc.oneof(
        text,
        fc
          .tuple(fc.uint8Array({ maxLength: 200 }), text, one('image/png', 'text/plain'))
          .map(([bytes, stem, type]) => new File([bytes], `${stem.replace(/[/\\]/g, '_')}.bin`, { type })),
      ),
    ),
    { minLength: 1, maxLength: 6 },
  )
const described = (entries) =>
  Promise.all(
    Array.from(entries, async ([key, value]) => [
      key,
      typeof value === 'string' ? value : got(value.name, await value.arrayBuffer(), { type: value.type }),
    ]),
  )

export const MULTIPART = {
  'multipart fields, errors and offsets are those of the reference': agreesWithReference(
    bodyOf(mostly(partHead, charsetHead, 10)),
  ),

  'a damaged multipart body reads as it does in the reference': agreesWithReference(mutated),

  'receive reads what FormData writes': fc.asyncProperty(entriesOf(portable), sizes, async (entries, cuts) => {
    const sent = new FormData()
    for (const entry of entries) sent.append(...entry)
    const { body, headers } = new Response(sent)
    const upload = await receive(cutInto(await readAll(body), cuts), { headers })
    assert.deepEqual(await described(upload.toFormData()), await described(entries))
  }),

  'FormData reads what encodeMultipart writes': fc.asyncProperty(entriesOf(harmless), async (entries) => {
    const { body, type, length } = encodeMultipart(entries)
    const bytes = await readAll(body)
    assert.equal(bytes.length, length)
    const read = await new Response(bytes, { headers: { 'content-type': type } }).formData()
    assert.deepEqual(await described(read), await described(entries))
  }),

  'fields undoes encodeMultipart': fc.asyncProperty(
    fc.array(fc.tuple(pieces(['a', '\\', '"', '\r', '\n', ';', ' ', '=', '%', 'é'], 6), fc.uint8Array())),
    async (pairs) => {
      const { body, type } = encodeMultipart(pairs)
      const read = await gather(fields(body, { multipart: true, stream: true, headers: { 'content-type': type } }))
      assert.deepEqual(read, { fields: pairs.map(([key, bytes]) => [key, streamed(bytes)]) })
    },
  ),
}
