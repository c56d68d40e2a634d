// What src/ uses of @exodus/bytes/encoding.js.
import load from 'load:charsets'

function CharsetDecoder(label, options) {
  return new (load().TextDecoder)(label, options)
}

export { CharsetDecoder as TextDecoder }
