// Multer has one charset for names and another for values, where the driver has one for both.
import { Buffer } from 'node:buffer'
import { findCharset, UTF8 } from '../../text/charset.js'
import type { Options } from './types.js'

type Recode = (text: string) => string

export interface Charsets {
  /** The label for the driver. */
  label: string | undefined
  readName: Recode
  readValue: Recode
}

/** It keeps every byte, those past ASCII as the low half of a private character. */
const UNDECODED = 'x-user-defined'
const UNDECODED_BYTE = /[\uF780-\uF7FF]/

const asItIs: Recode = (text) => text

export function chooseCharsets({ defParamCharset, defCharset }: Options): Charsets {
  const readName = recoder('defParamCharset', defParamCharset || 'utf-8')
  const readValue = recoder('defCharset', defCharset || 'utf-8')
  const isUsual = [defParamCharset, defCharset].every((label) => !label || findCharset(label) === UTF8)
  return isUsual ? { label: undefined, readName: asItIs, readValue: asItIs } : { label: UNDECODED, readName, readValue }
}

/** Text that named its own charset has been decoded already, and is left alone. */
function recoder(option: string, label: string): Recode {
  const charset = findCharset(label)
  if (charset === undefined) throw new TypeError(`Expected ${option} to be a WHATWG label other than UTF-16`)
  // Programs turn multer's Latin-1 back into bytes, which Windows-1252 would spoil.
  const isLatin1 = charset.name === 'windows-1252' && !label.includes('1252')
  return (text) => {
    if (!UNDECODED_BYTE.test(text)) return text
    const bytes = Buffer.from(text, 'latin1')
    return isLatin1 ? bytes.toString('latin1') : charset.decode(bytes)
  }
}
