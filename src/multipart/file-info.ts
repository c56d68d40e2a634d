import type { FileInfo, PartHeaders } from '../format/tokenizer.js'
import { filenameOf } from './filename.js'
import { readHeaders } from './header-lines.js'

/** What a file's headers say. Only the members of `FileInfo` are enumerable. It holds no view of the body. */
export class SentFile implements FileInfo {
  readonly filename: string
  readonly type: string
  readonly path: string
  readonly #key: string
  readonly #head: string | undefined
  #headers: PartHeaders | undefined

  /** `head` is the text of the headers. It is left out where they are a browser's, which can be spelled again. */
  constructor(key: string, path: string, type: string, head?: string) {
    this.filename = filenameOf(path)
    this.type = type
    this.path = path
    this.#key = key
    this.#head = head
  }

  get headers(): PartHeaders {
    this.#headers ??= Object.assign(
      Object.create(null),
      this.#head === undefined ? this.#usualHeaders() : Object.fromEntries(readHeaders(this.#head)),
    )
    return this.#headers as PartHeaders
  }

  #usualHeaders(): PartHeaders {
    return {
      'content-disposition': `form-data; name="${this.#key}"; filename="${this.path}"`,
      'content-type': this.type,
    }
  }
}

/** A base class that returns an object makes its subclass add private fields to that object. */
class Adopt {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: That is the whole purpose of this class.
    return object
  }
}

/** Links a plain object to its file. This is several times as fast as a getter of its own, or a `WeakMap`. */
class HeadersLink extends Adopt {
  static readonly GETTER: PropertyDescriptor = {
    get(this: HeadersLink): PartHeaders | undefined {
      return this.#file.headers
    },
  }
  readonly #file: { readonly headers?: PartHeaders | undefined }

  constructor(object: object, file: { readonly headers?: PartHeaders | undefined }) {
    super(object)
    this.#file = file
  }
}

/** Gives an object its file's `headers`, which are not enumerable, and are not parsed until they are read. */
export function withHeaders<Info extends object>(
  info: Info,
  file: { readonly headers?: PartHeaders | undefined },
): Info & Pick<FileInfo, 'headers'> {
  return Object.defineProperty(new HeadersLink(info, file), 'headers', HeadersLink.GETTER) as never
}
