// The races: who runs against whom, on which bodies. A row with a title is in the manual's summary.
import { LEGACY_SHAPES } from './bodies/legacy.js'
import { MORE_SHAPES } from './bodies/more.js'
import { SMALL_SHAPES } from './bodies/small.js'
import { UNSEEN_SHAPES, UNSEEN_SMALL_SHAPES } from './bodies/unseen.js'
import { SHAPES } from './bodies/usual.js'

const LARGE = ['200 KB', '8 MB', '200 KB in 1,400 B']
const FROM_2_KB = ['2 KB', '200 KB', '8 MB']
const AS_IT_IS = ['as it is']
const USUAL = Object.keys(SHAPES)
const ALL = [...USUAL, ...Object.keys({ ...MORE_SHAPES, ...UNSEEN_SHAPES })]
const SMALL = Object.keys({ ...SMALL_SHAPES, ...UNSEEN_SMALL_SHAPES })
const TABLES = ['table', 'bookings', 'timesheet']

const BUSBOYS = ['busboy', '@fastify/busboy']
const PARSERS = ['URLSearchParams', ...BUSBOYS, 'node:querystring', 'fast-querystring', 'qs']
const LOOKUPS = ['URLSearchParams, 20 keys', 'node:querystring, 20 keys', 'fast-querystring, 20 keys']
const GETS = ['URLSearchParams, get', 'fast-querystring, get']
const ENCODERS = ['URLSearchParams, toString', 'node:querystring, stringify', 'fast-querystring, stringify']
const FORM_DATA = ['Request.formData()']
const MULTIPART = [
  'busboy, multipart',
  '@fastify/busboy, multipart',
  'multipasta',
  '@remix-run/multipart-parser',
  'Response.formData()',
]

const row = (id, ours, peers, sizes, shapes, title) => ({ id, ours, peers, sizes, shapes, title })

const multipartRows = (id, shapes, title) => [
  row(id, 'FormParser, multipart', MULTIPART, AS_IT_IS, shapes, `${title}, \`FormParser\``),
  row(`${id}-loop`, 'fields, multipart', MULTIPART, AS_IT_IS, shapes, `${title}, \`fields\``),
]

export const ROWS = [
  row('events', 'FormParser', PARSERS, LARGE, ALL, '`FormParser`, 200 KB and 8 MB'),
  row('fields', 'for await, fields', BUSBOYS, LARGE, USUAL, '`fields`, the same, against the busboys'),
  row('decode', 'decode, 20 keys', LOOKUPS, FROM_2_KB, ALL, '`decode` and 20 lookups, from 2 KB'),
  row('object', 'decode, toObject', ['node:querystring', 'fast-querystring', 'qs'], FROM_2_KB, USUAL, '`toObject`'),
  row('iterate', 'decode, iterate', ['URLSearchParams'], FROM_2_KB, USUAL, 'Iterating a `QueryMap`'),
  row(
    'request',
    'collect(Request)',
    FORM_DATA,
    ['100 B', ...FROM_2_KB],
    USUAL,
    '`collect(Request)`, against `formData()`',
  ),
  row('encode', 'encode(pairs)', ENCODERS, FROM_2_KB, ALL, '`encode`, from 2 KB'),
  row(
    'small-events',
    'FormParser, with headers',
    ['busboy'],
    AS_IT_IS,
    SMALL,
    'Small forms, `FormParser` against busboy',
  ),
  row('small-express', 'formtap/express', ['body-parser'], AS_IT_IS, SMALL, 'Small forms, Express without a socket'),
  row('small-decode', 'decode, get', GETS, AS_IT_IS, SMALL, 'Small forms, `decode`'),
  row('small-get', 'get', GETS, AS_IT_IS, SMALL, 'Small forms, `get`'),
  row('small-encode', 'encode(record)', ENCODERS, AS_IT_IS, SMALL, 'Small forms, `encode`'),
  ...multipartRows('parts', ['text fields', 'table cells', 'replies'], 'Multipart, many text fields'),
  ...multipartRows('files', ['form with a file', 'small files', 'thumbnails', 'icons'], 'Multipart, small files'),
  ...multipartRows('file', ['binary file', 'CSV file', 'log file', 'video'], 'Multipart, one large file'),
  row(
    'awkward-file',
    'FormParser, multipart',
    MULTIPART,
    AS_IT_IS,
    ['near-boundaries', 'line ends'],
    'Multipart, a file made to slow the search',
  ),
  row('nest', 'nest(decode)', ['picoquery'], FROM_2_KB, TABLES, '`nest`, against picoquery'),
  row('rows', 'rows', ['picoquery'], FROM_2_KB, TABLES, '`rows`, against picoquery'),
  row(
    'validate',
    'validate(decode)',
    ['zod-form-data', 'Conform, parseWithZod'],
    ['100 B', '2 KB', '200 KB'],
    ['order'],
    '`validate`',
  ),
  row('nest-qs', 'nest(decode)', ['qs, nested'], ['2 KB', '200 KB'], ['grid']),
  row('rows-qs', 'rows', ['qs, nested'], ['2 KB', '200 KB'], ['grid']),
  row('collect', 'collect, 20 keys', LOOKUPS, FROM_2_KB, USUAL),
  row('objects', 'FormParser objects', BUSBOYS, LARGE, USUAL),
  row('objects-await', 'for await, FormParser', BUSBOYS, LARGE, USUAL),
  row('web-stream', 'FormParserStream, for await', FORM_DATA, LARGE, USUAL),
  row('web-reader', 'FormParserStream, getReader', FORM_DATA, LARGE, USUAL),
  row('value', 'streamed value', ['busboy, Buffer.from'], LARGE, ['json', 'base64', 'plain']),
  row('base64', 'decodeBase64', ['busboy, Buffer.from base64'], LARGE, ['base64', 'wrapped']),
  row('legacy', 'FormParser, legacy', ['node:querystring, iconv-lite'], LARGE, Object.keys(LEGACY_SHAPES)),
]
