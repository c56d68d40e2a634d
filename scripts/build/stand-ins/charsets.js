// What src/ uses of @exodus/bytes/encoding.js.
import load from 'load:core'

function CharsetDecoder(label, options) {
  return new (load.charsets().TextDecoder)(label, options)
}

export { CharsetDecoder as TextDecoder }
