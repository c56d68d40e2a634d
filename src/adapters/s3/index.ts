import { DeleteObjectCommand } from '@aws-sdk/client-s3'
import { checkOptions, FUNCTION, type Rules } from '../../core/check-options.js'
import { quote } from '../../core/errors.js'
import type { QueryMap } from '../../query/query-map.js'
import type { ArrivingFile, Save } from '../../receive/options.js'
import { type Client, putObject } from './put-object.js'

export interface S3Options {
  /** An `S3Client` of `@aws-sdk/client-s3`. */
  client: Client
  bucket: string
  /** Names a file's object, which replaces any other of that name. `form` is the text so far. Default: a random UUID. */
  key?: ((file: ArrivingFile, form: QueryMap) => string | PromiseLike<string>) | undefined
}

/** A file's `stored`. */
export interface S3Object {
  bucket: string
  key: string
  /** As S3 gives it, with its quotes. */
  etag: string
}

export interface S3Store {
  save: Save<unknown, S3Object>
  remove(stored: S3Object): Promise<void>
}

const isName = (value: unknown): boolean => typeof value === 'string' && value !== ''

const RULES: Rules = {
  client: ['an S3Client', (value) => typeof (value as Partial<Client> | null)?.send === 'function'],
  bucket: ['the name of a bucket', isName],
  key: FUNCTION,
}

/** A store for `receive` that streams each file to an object in S3. */
export function s3(options: S3Options): S3Store {
  checkOptions(options, RULES)
  const { client, bucket, key: keyOf = () => crypto.randomUUID() } = options
  if (!client || !bucket) throw new TypeError(`The option "${client ? 'bucket' : 'client'}" is required`)
  return {
    async save(file, { form, signal }) {
      const key = await keyOf(file, form)
      if (!isName(key)) throw new TypeError(`The option "key" must give a string, not empty, for ${quote(file.key)}`)
      const params = { Bucket: bucket, Key: key, ContentType: file.type, Body: file.stream }
      return { bucket, key, etag: await putObject(client, params, signal) }
    },
    async remove(stored) {
      await client.send(new DeleteObjectCommand({ Bucket: stored.bucket, Key: stored.key }))
    },
  }
}
