import assert from 'node:assert/strict'
import fc from 'fast-check'
import * as formtap from 'formtap'
import { referenceBase64 } from '../reference.js'
import { cutInto, describeError, readAll } from '../tools.js'
import { pieces, sizes } from './inputs.js'

export const BASE64 = {
  'base64 decodes as the reference does, wherever it is cut': fc.asyncProperty(
    fc.oneof(
      pieces(
        [
          'QUJD',
          'QUJD',
          'data',
          'data:',
          'DATA:a/b;base64,',
          'd',
          'A',
          'QQ',
          'QUI',
          '=',
          '==',
          '\r\n',
          ' ',
          '-',
          '_',
          '+',
          '/',
          ',',
          '!',
          'é',
        ],
        8,
      ),
      fc.tuple(fc.uint8Array({ maxLength: 3000, size: 'max' }), fc.nat(3)).map(([bytes, drop]) =>
        Buffer.from(bytes)
          .toString('base64')
          .slice(0, -drop || undefined),
      ),
    ),
    sizes,
    async (text, cuts) => {
      const hex = await readAll(formtap.decodeBase64(cutInto(Buffer.from(text), cuts))).then(
        (bytes) => bytes.toString('hex'),
        (error) => (describeError(error).code === 'ERR_FORM_INVALID_BASE64' ? 'invalid' : error),
      )
      assert.equal(hex, referenceBase64(text))
    },
  ),

  'encodeBase64 writes what Buffer writes': fc.asyncProperty(
    fc.uint8Array({ maxLength: 300 }),
    sizes,
    async (bytes, cuts) => {
      assert.equal(
        String(await readAll(formtap.encodeBase64(cutInto(bytes, cuts)))),
        Buffer.from(bytes).toString('base64'),
      )
    },
  ),
}
