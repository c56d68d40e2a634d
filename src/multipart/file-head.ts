import type { FileHead, PartHeaders } from '../format/tokenizer.js'
import { filenameOf } from './filename.js'
import { readHeaders } from './header-lines.js'

/** What a file's headers say. Only the members of `FileInfo` are enumerable. It holds no view of the body. */
export class SentFile implements FileHead {
  readonly filename: string
  readonly type: string
  readonly path: string
  readonly #key: string
  readonly #encoding: string
  readonly #head: string | undefined
  #headers: PartHeaders | undefined

  /** `head` is the text of the headers. It is left out where they are a browser's, which can be spelled again. */
  constructor(key: string, path: string, type: string, encoding = '7bit', head?: string) {
    this.filename = filenameOf(path)
    this.type = type
    this.path = path
    this.#key = key
    this.#encoding = encoding
    this.#head = head
  }

  get encoding(): string {
    return this.#encoding
  }

  get headers(): PartHeaders {
    this.#headers ??= Object.setPrototypeOf(Object.fromEntries(readHeaders(this.#head ?? this.#usualHead())), null)
    return this.#headers as PartHeaders
  }

  #usualHead(): string {
    return `Content-Disposition: form-data; name="${this.#key}"; filename="${this.path}"\r\nContent-Type: ${this.type}`
  }
}
