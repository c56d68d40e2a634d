/** Globals of Node that Jest's jsdom environment hides, and the modules that have them too. */
export const HIDDEN_GLOBALS = {
  TextDecoder: ['node:util', 'TextDecoder'],
  TextEncoder: ['node:util', 'TextEncoder'],
  setImmediate: ['node:timers', 'setImmediate'],
  ReadableStream: ['node:stream/web', 'ReadableStream'],
  WritableStream: ['node:stream/web', 'WritableStream'],
}
