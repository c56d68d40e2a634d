import { AbortMultipartUploadCommand, DeleteObjectCommand, HeadObjectCommand } from '@aws-sdk/client-s3'
import { Upload } from '@aws-sdk/lib-storage'
import { ignore } from '../../core/errors.js'

/** What is used of an `S3Client`. */
export interface Client {
  readonly config: object
  send(command: object, options?: object): Promise<unknown>
}

interface Params {
  Bucket: string
  Key: string
  ContentType: string
  Body: unknown
}

/** The metadata that tells our object from one that was under its key before. */
const MARK = 'formtap-id'

/**
 * Streams an object to S3 and gives its ETag, or cleans up and rejects. lib-storage's own `abort` is no use for this:
 * it rejects before it has cleaned up, and does not tell whether a call that was under way made the object after all.
 */
export async function putObject(client: Client, params: Params, signal: AbortSignal): Promise<string> {
  const { Bucket, Key } = params
  const id = crypto.randomUUID()
  const failure = new AbortController()
  const abortSignal = AbortSignal.any([signal, failure.signal])
  let mayExist = false
  let creating: Promise<unknown> | undefined

  /** After a failure no call starts, and parts are cancelled. Other calls go on, as their answers say what to undo. */
  async function send(command: { input: { PartNumber?: number; Body?: unknown; MultipartUpload?: object } }) {
    abortSignal.throwIfAborted()
    const { PartNumber, Body, MultipartUpload } = command.input
    const answer = client.send(command, PartNumber ? { abortSignal } : undefined)
    // Without a body or a list of parts, the call creates a multipart upload. With one, it is a part or makes the object.
    if (!Body && !MultipartUpload) creating = answer
    else if (!PartNumber) mayExist = true
    answer.catch((error) => failure.abort(error))
    return answer
  }

  /** S3 may have made the object although its answer was lost. */
  async function deleteIfOurs(): Promise<void> {
    const head = (await client.send(new HeadObjectCommand({ Bucket, Key }))) as { Metadata?: Record<string, string> }
    if (head.Metadata?.[MARK] === id) await client.send(new DeleteObjectCommand({ Bucket, Key }))
  }

  const upload = new Upload({
    client: { config: client.config, send },
    params: { ...params, Metadata: { [MARK]: id } },
    // They are removed below, where a failure to do so does not hide the first error.
    leavePartsOnError: true,
  })
  try {
    return (await upload.done()).ETag
  } catch (error) {
    failure.abort(error)
    // Older versions of lib-storage reject while the upload is still being created.
    const { UploadId } = ((await creating?.catch(ignore)) ?? {}) as { UploadId?: string }
    if (UploadId) await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId })).catch(ignore)
    if (mayExist) await deleteIfOurs().catch(ignore)
    throw abortSignal.reason
  }
}
