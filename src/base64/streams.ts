import { Producer } from '../sources/producer.js'
import type { ByteSource } from '../sources/source.js'
import { Base64Decoder } from './decoder.js'
import { Base64Encoder } from './encoder.js'

/** Converts bytes that may be cut anywhere. The bytes that it gives are valid only until its next call. */
interface Converter {
  write(bytes: Uint8Array, take: (bytes: Uint8Array) => void): void
  end(): Uint8Array
}

/**
 * Decodes base64 as it streams. Takes both alphabets, padding or none, line breaks and a `data:...;base64,`
 * prefix, and reads a space as a `+` that was not escaped. Anything else is `ERR_FORM_INVALID_BASE64`.
 */
export function decodeBase64(source: ByteSource): ReadableStream<Uint8Array> {
  return convert(source, new Base64Decoder())
}

/** Encodes bytes as padded base64 in the standard alphabet, as they stream. */
export function encodeBase64(source: ByteSource): ReadableStream<Uint8Array> {
  return convert(source, new Base64Encoder())
}

function convert(source: ByteSource, converter: Converter): ReadableStream<Uint8Array> {
  const producer = new Producer()
  // The source is opened now, since a reader of fields skips a streamed value that nobody has started to read.
  producer.open([source])
  producer.run(async () => {
    await producer.eachSlice(source, (bytes) => converter.write(bytes, (converted) => producer.push(converted)))
    producer.push(converter.end())
  })
  return producer.stream
}
