// The races: who runs against whom, on which bodies, and the ratios aimed at on every body and as a mean.
import { SHAPES } from './bodies.js'
import { FRESH_SHAPES } from './fresh-bodies.js'
import { LEGACY_SHAPES } from './legacy-bodies.js'

const LARGE = ['200 KB', '8 MB', '200 KB in 1,400 B']
const FROM_2_KB = ['2 KB', '200 KB', '8 MB']
const ALL_SIZES = ['100 B', ...FROM_2_KB]
const USUAL = Object.keys(SHAPES)
const FRESH = Object.keys(FRESH_SHAPES)

const PARSERS = ['URLSearchParams', 'busboy', '@fastify/busboy', 'node:querystring', 'fast-querystring', 'qs']
const BUSBOYS = ['busboy', '@fastify/busboy']
const LOOKUPS = ['URLSearchParams, 20 keys', 'node:querystring, 20 keys', 'fast-querystring, 20 keys']
const GETS = ['URLSearchParams, get', 'fast-querystring, get']
const ENCODERS = ['URLSearchParams, toString', 'node:querystring, stringify', 'fast-querystring, stringify']

const row = (id, ours, peers, sizes, target, shapes = USUAL) => ({
  id,
  ours,
  peers,
  sizes,
  target,
  shapes,
})

export const ROWS = [
  row('events', 'FormParser events', ['URLSearchParams', ...BUSBOYS], LARGE, [2, 4]),
  row('events-all', 'FormParser events', PARSERS, LARGE, [1, 2.5]),
  row('events-small', 'FormParser events', PARSERS, ['100 B', '2 KB'], undefined),
  row('decode', 'decode, 20 keys', LOOKUPS, FROM_2_KB, [1.3, 2.5]),
  row('collect', 'collect, 20 keys', LOOKUPS, FROM_2_KB, [1.3, 2.5]),
  row('object', 'decode, toObject', ['node:querystring', 'fast-querystring', 'qs'], FROM_2_KB, [1.2, 2]),
  row('iterate', 'decode, iterate', ['URLSearchParams'], FROM_2_KB, [1.2, 2]),
  row('tiny-decode', 'decode(string).get', GETS, ['100 B'], [1, 1.5]),
  row('tiny-get', 'get', GETS, ['100 B'], [1, 1.5]),
  row('tiny-has', 'has', ['URLSearchParams, has', 'fast-querystring, has'], ['100 B'], [1, 1.5]),
  row('fields', 'for await, fields', BUSBOYS, LARGE, [1, 2.5]),
  row('objects', 'FormParser objects', BUSBOYS, LARGE, [1, 2.5]),
  row('objects-await', 'for await, FormParser', BUSBOYS, LARGE, [1, 2.5]),
  row('web-stream', 'FormParserStream, for await', ['Request.formData()'], LARGE, [1, 2]),
  row('web-reader', 'FormParserStream, getReader', ['Request.formData()'], LARGE, [1, 2]),
  row('web-collect', 'collect(Request)', ['Request.formData()'], [...ALL_SIZES, '200 KB in 1,400 B'], [1, 2]),
  row('value', 'streamed value', ['busboy, Buffer.from'], LARGE, [3, 5], ['json', 'base64', 'plain']),
  row('base64', 'decodeBase64', ['busboy, Buffer.from base64'], LARGE, [3, 5], ['base64']),
  row('legacy', 'FormParser, legacy', ['node:querystring, iconv-lite'], LARGE, [1.5, 2], Object.keys(LEGACY_SHAPES)),
  row('nest-qs', 'nest(decode)', ['qs, nested'], ['2 KB', '200 KB'], [4, 4], ['grid']),
  row('nest-picoquery', 'nest(decode), bare brackets', ['picoquery'], FROM_2_KB, [1, 1], ['grid']),
  row('encode-pairs', 'encode(pairs)', ENCODERS, ALL_SIZES, [1.3, 2]),
  row('encode-record', 'encode(record)', ENCODERS, ALL_SIZES, [1.3, 2]),
  row('fresh-events', 'FormParser events', ['URLSearchParams', ...BUSBOYS], LARGE, [2, 4], FRESH),
  row('fresh-decode', 'decode, 20 keys', LOOKUPS, FROM_2_KB, [1.3, 2.5], FRESH),
  row('fresh-fields', 'for await, fields', BUSBOYS, LARGE, [1, 2.5], FRESH),
  row('fresh-base64', 'decodeBase64', ['busboy, Buffer.from base64'], LARGE, [3, 5], ['wrapped']),
  row('fresh-encode', 'encode(pairs)', ENCODERS, ['100 B', '2 KB', '200 KB'], [1.3, 2], FRESH),
]

/** Run in a process of its own, on the Node that test/runtimes installs. */
export const NEWEST_NODE_ROW = row('newest-node', 'FormParser events', ['URLSearchParams', ...BUSBOYS], LARGE, [1, 2.5])
