import type { Readable, Writable } from 'node:stream'
import type { Request } from 'express'

// A program may have @types/multer too. Declarations merge only where each property's type is the same in both.
declare global {
  namespace Express {
    namespace Multer {
      interface File {
        /** The name of the form's input. */
        fieldname: string
        /** What the sender calls the file. It is not fit to choose a path. */
        originalname: string
        /**
         * The Content-Transfer-Encoding, `'7bit'` if there is none. It is `'binary'` for base64, which has been
         * decoded.
         */
        encoding: string
        /** The media type that the sender claims. */
        mimetype: string
        /** In bytes, once stored. */
        size: number
        /** The bytes, for a storage engine to read. */
        stream: Readable
        /** From `diskStorage`: the folder. */
        destination: string
        /** From `diskStorage`: the name in that folder. */
        filename: string
        /** From `diskStorage`: the two joined. */
        path: string
        /** From `memoryStorage`: the bytes. */
        buffer: Buffer
      }
    }

    interface Request {
      /** Set by `single`. */
      file?: Multer.File | undefined
      /** A list from `array` and `any`; lists by name from `fields`. */
      files?: { [fieldname: string]: Multer.File[] } | Multer.File[] | undefined
    }
  }
}

export type File = Express.Multer.File

/** Where files go. Engines written for multer fit. */
export interface StorageEngine {
  /** Reads `file.stream`, and calls back with the properties to add to the file. */
  _handleFile(req: Request, file: File, callback: (error?: unknown, info?: Partial<File>) => void): void
  /** Undoes that, when the upload fails. */
  _removeFile(req: Request, file: File, callback: (error: Error | null) => void): void
}

/** `true` stores the file, `false` skips it, and an error fails the upload. */
export interface FileFilterCallback {
  (error: Error): void
  (error: null, acceptFile: boolean): void
}

/** Limits are inclusive, and there is none unless a default is given. */
export interface Limits {
  /** Characters of a field's name. */
  fieldNameSize?: number | undefined
  /** Bytes of a text value. Default: 1 MiB. */
  fieldSize?: number | undefined
  /** Text fields. Default: as many as fit in 128 MiB, or in 128 times a larger `fieldSize`. */
  fields?: number | undefined
  /** Opening brackets in a text field's name. */
  fieldNestingDepth?: number | undefined
  /** The largest index in a text field's name. */
  fieldArrayIndexLimit?: number | undefined
  /** Bytes of a file that is stored. Without it, `memoryStorage` takes 256 MiB in all. */
  fileSize?: number | undefined
  /** Files, skipped ones too. */
  files?: number | undefined
  /** Text fields and files together. */
  parts?: number | undefined
  /** Has no effect, as in multer. A part's headers may have 16 KiB. */
  headerPairs?: number | undefined
}

export interface Options {
  /** Default: `diskStorage` if there is a `dest`, otherwise `memoryStorage`. */
  storage?: StorageEngine | undefined
  /** A folder to store files in, under random names. */
  dest?: string | undefined
  /** A function is asked once for each request. */
  limits?: Limits | ((req: Request) => Limits | undefined) | undefined
  /** Keeps the sender's folders in `originalname`. Default: `false`. */
  preservePath?: boolean | undefined
  /** The charset of a text value that names none. Default: `'utf8'`. */
  defCharset?: string | undefined
  /** The charset of names and filenames. Default: `'utf8'`. */
  defParamCharset?: string | undefined
  /** Of the stream that `streamHandler` writes to. */
  highWaterMark?: number | undefined
  /** The `highWaterMark` of each `file.stream`. */
  fileHwm?: number | undefined
  /** Chooses the files to store. Default: all. */
  fileFilter?(req: Request, file: File, callback: FileFilterCallback): void
  /** Writes the body to `parser` and ends it, for a platform that has read the request already. */
  streamHandler?(req: Request, parser: Writable): void
}

/** An input that may have files. */
export interface Field {
  name: string
  /** Default: any number. */
  maxCount?: number | undefined
}
