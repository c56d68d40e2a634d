import type { FileInfo } from '../format/tokenizer.js'
import { KeyedFile } from '../multipart/file-info.js'
import { StreamedValue } from '../read/streamed-value.js'
import type { UploadedFile } from './upload.js'

export interface Hash {
  update(bytes: Uint8Array): unknown
  digest(encoding: 'hex'): string
}

/** What is known of a value that the `stream` option has chosen. */
const NAMELESS = {
  filename: '',
  type: 'application/octet-stream',
  path: '',
  headers: Object.freeze(Object.create(null)),
}

/** A file on its way to a store, which takes its bytes in batches or opens it as a stream. */
export class IncomingFile extends StreamedValue<unknown> {
  /** What the user gets. The store adds to it. */
  readonly record: UploadedFile & { hash?: string }
  readonly #hash: Hash | undefined
  #waiting: { least: number; resolve(): void } | undefined

  constructor(key: string, head: FileInfo | undefined, hash: Hash | undefined, owner: { update(): void }) {
    super(key, head, owner)
    this.record = Object.assign(new KeyedFile(key, head ?? NAMELESS), { size: 0 })
    this.#hash = hash
  }

  /** Whether that many bytes wait, or all that there will be. */
  has(bytes: number): boolean {
    return this.isWhole || this.bytes.length >= bytes
  }

  override write(bytes: Uint8Array, owned: boolean): void {
    this.record.size += bytes.length
    this.#hash?.update(bytes)
    super.write(bytes, owned)
  }

  end(): void {
    this.isWhole = true
    if (this.#hash) this.record.hash = this.#hash.digest('hex')
  }

  /** Takes the bytes that wait, once there are `least` of them or the file is whole. */
  async read(least: number): Promise<{ pieces: Uint8Array[]; isLast: boolean }> {
    if (!this.failure && !this.has(least)) {
      await new Promise<void>((resolve) => {
        this.#waiting = { least, resolve }
      })
    }
    this.#waiting = undefined
    if (this.failure) throw this.failure.error
    const batch = { pieces: this.bytes.takeAll(), isLast: this.isWhole }
    this.owner.update()
    return batch
  }

  override flush(): void {
    if (this.#waiting && this.has(this.#waiting.least)) this.#waiting.resolve()
    super.flush()
  }

  override fail(error: unknown): void {
    super.fail(error)
    this.#waiting?.resolve()
  }
}
