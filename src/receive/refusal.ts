import { FormError, type FormIssue } from '../core/errors.js'
import { invalidForm } from '../schema/invalid.js'
import { validate } from '../schema/validate.js'
import { nestOptionsOf, type ReceiveOptions } from './options.js'
import type { Upload } from './upload.js'

/** The one error for an upload that has broken its rules. It has the schema's issues too, so that a user sees all. */
export async function refusal(
  upload: Upload<object>,
  broken: FormIssue[],
  isWhole: boolean,
  options: ReceiveOptions,
): Promise<FormError> {
  const brokenKeys = new Set(broken.map(({ key }) => key))
  const found = await issuesOfSchema(upload, options)
  // An input that was not reached is not missing. Nor is a file at fault for the reason that it could not be read.
  const reached = found.filter(
    ({ key }) => brokenKeys.has(key) || upload.form.has(key) || (isWhole && !upload.file(key)),
  )
  // Where both object to a file, the schema's words are kept, since they may be the application's own.
  const foundKeys = new Set(reached.map(({ key }) => key))
  return invalidForm([...broken.filter(({ key }) => !foundKeys.has(key)), ...reached])
}

async function issuesOfSchema(upload: Upload<object>, options: ReceiveOptions): Promise<readonly FormIssue[]> {
  try {
    if (options.schema) await validate(upload, options.schema, nestOptionsOf(options))
  } catch (error) {
    // Any other error, as from a refinement that reads a file which was never stored, adds nothing to the refusal.
    if (error instanceof FormError && error.issues) return error.issues
  }
  return []
}
