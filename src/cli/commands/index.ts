import { escapeText, unescapeText } from './component.js'
import { decode } from './decode.js'
import { encode } from './encode.js'
import { get } from './get.js'
import { url } from './url.js'

/** `least` and `most` count the arguments after the command's name. */
export const COMMANDS = new Map([
  ['decode', { run: decode, least: 0, most: 1, usage: '[file]', about: 'print the fields' }],
  ['get', { run: get, least: 1, most: 2, usage: 'KEY [file]', about: "write one value's or file's bytes" }],
  ['encode', { run: encode, least: 0, most: Infinity, usage: '[key=value | key@file]...', about: 'write a body' }],
  ['escape', { run: escapeText, least: 0, most: 1, usage: '[text]', about: 'escape one key or value' }],
  ['unescape', { run: unescapeText, least: 0, most: 1, usage: '[text]', about: 'unescape one key or value' }],
  ['url', { run: url, least: 1, most: 1, usage: 'URL', about: 'show an address and its parameters' }],
])
