import { ByteBuffer } from './bytes.js'
import { type Charset, REPLACEMENT, UTF8 } from './charset.js'
import type { Settings } from './options.js'

/** The decoded bytes of a key or value that has not ended yet. */
export class Token extends ByteBuffer {
  /** Starts and ends, in turn, of the stretches that came as characters and are UTF-8 whatever the charset. */
  #literals: number[] = []

  appendLiteral(bytes: Uint8Array): void {
    if (this.#literals.at(-1) === this.length) this.#literals.pop()
    else this.#literals.push(this.length)
    this.append(bytes)
    this.#literals.push(this.length)
  }

  /** Empties the token, and gives its text as `toText` does. */
  takeText(settings: Settings): string | undefined {
    const text = this.#toText(this.view(), settings)
    this.clear()
    return text
  }

  #toText(bytes: Uint8Array, settings: Settings): string | undefined {
    if (this.#literals.length === 0) return toText(bytes, settings.charset, settings.strictText)
    const edges = [0, ...this.#literals, bytes.length]
    this.#literals = []
    let text = ''
    for (let edge = 1; edge < edges.length; edge++) {
      const charset = edge % 2 === 0 ? UTF8 : settings.charset
      const part = toText(bytes.subarray(edges[edge - 1], edges[edge]), charset, settings.strictText)
      if (part === undefined) return undefined
      text += part
    }
    return text
  }
}

/** The text of the bytes, or `undefined` if they must be text and are not. */
export function toText(bytes: Uint8Array, charset: Charset, strict: boolean): string | undefined {
  const text = charset.decode(bytes)
  return strict && text.includes(REPLACEMENT) && !charset.isText(bytes) ? undefined : text
}
