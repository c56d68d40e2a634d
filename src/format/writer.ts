import type { Chunk } from '../core/bytes.js'

/** A field on its way out. */
export interface Outgoing {
  key: string
  /** A whole value, a `Blob` or a stream. */
  value: Chunk | object
  /** What the caller said of it, if it is a file. */
  file: { filename?: unknown; type?: unknown; path?: unknown } | undefined
}

/** Turns fields into one format's bytes, with no I/O. It may hold some back until `flush`. */
export interface FormatWriter {
  startField(key: string, field: Outgoing): void
  /** More of the field's value. */
  write(value: Chunk): void
  end?(): void
  flush(): void
}
