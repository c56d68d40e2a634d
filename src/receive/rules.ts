import type { FormIssue } from '../core/errors.js'
import { countingKey, namesOfKey, pathOfKey, placeInSchema, ruleKey } from '../schema/place.js'
import { shapeOf, ANYTHING as UNDESCRIBED } from '../schema/shape.js'
import { acceptedType } from './accept.js'
import type { FileRule, ReceiveOptions } from './options.js'
import type { UploadedFile } from './upload.js'

/** All that the `files` and `schema` options ask of the files under one key. */
export interface KeyRules {
  /** With `files` or `schema`, a key that has no rule takes no files. */
  readonly rules: FileRule[]
  readonly needsContent: boolean
  readonly takesJson: boolean
  /** How many files it has had. Keys that differ only in their last index share this. */
  readonly count: { files: number }
}

const ANYTHING: KeyRules = { rules: [{}], needsContent: false, takesJson: false, count: { files: 0 } }

/** A schema may check a file's type in ways that we cannot see, so it is never shown a label that is known to be false. */
const TRUE_TYPE: FileRule = { accept: ['*/*', 'image/svg+xml'] }

const hasAccept = ({ accept }: FileRule): boolean => accept !== undefined

/** Which rules cover a key. A schema lets in other spellings, such as `items[photo]` for `items[].photo`. */
function coversKey(key: string, isInSchema: boolean): (name: string) => boolean {
  if (isInSchema) {
    const names = `${namesOfKey(key)}[`
    return (name) => names.startsWith(`${namesOfKey(name)}[`)
  }
  const wanted = ruleKey(key)
  return (name) => ruleKey(name) === wanted
}

/** Holds one upload's files to their rules, and lists what they break. */
export class FileRules {
  readonly issues: FormIssue[] = []
  readonly #options: ReceiveOptions
  readonly #byKey = new Map<string, KeyRules>()
  readonly #counts = new Map<string, { files: number }>()

  constructor(options: ReceiveOptions) {
    this.#options = options
  }

  forKey(key: string): KeyRules {
    if (!this.#options.files && !this.#options.schema) return ANYTHING
    if (!this.#byKey.has(key)) this.#byKey.set(key, this.#find(key))
    return this.#byKey.get(key) as KeyRules
  }

  /** Checks what can be known from a file's `start`, and corrects its type. Says whether it passes. */
  admit(file: UploadedFile, { rules, count }: KeyRules, start: Uint8Array): boolean {
    if (rules.length === 0) return this.#refuse(file, 'No file is expected here')
    for (const { maxCount = Infinity, accept } of rules) {
      if (count.files >= maxCount)
        return this.#refuse(file, `Choose at most ${maxCount} ${maxCount === 1 ? 'file' : 'files'}`)
      if (accept === undefined) continue
      const type = acceptedType(accept, start, file)
      // The label of a refused file is false, and a schema must not be taken in by it.
      file.type = type ?? 'application/octet-stream'
      if (type === undefined)
        return this.#refuse(file, `The file is not of a type that is accepted: ${[accept].flat().join(', ')}`)
    }
    return true
  }

  /** Checks a file's size so far. Says whether it passes. */
  fits(file: UploadedFile, { rules }: KeyRules): boolean {
    for (const { maxBytes = Infinity } of rules) {
      if (file.size > maxBytes) return this.#refuse(file, `The file is larger than ${maxBytes} bytes`)
    }
    return true
  }

  #find(key: string): KeyRules {
    const { files, schema } = this.#options
    const place = schema && placeInSchema(schema, key, this.#options)
    // A schema that describes nothing would let a file in under any key, although `files` lists the keys.
    const bySchema = files && schema && shapeOf(schema) === UNDESCRIBED ? undefined : place?.file
    const covers = coversKey(key, bySchema !== undefined)
    const rules = Object.entries(files ?? {}).flatMap(([name, rule]) => (covers(name) ? rule : []))
    if (bySchema) rules.push(bySchema)
    if (schema && rules.length > 0 && !rules.some(hasAccept)) rules.push(TRUE_TYPE)
    const counted = countingKey(key, this.#options)
    const count = this.#counts.get(counted) ?? { files: 0 }
    this.#counts.set(counted, count)
    const needsContent = rules.some(hasAccept)
    return { rules, needsContent, takesJson: place?.takesJson === true, count }
  }

  #refuse({ key }: UploadedFile, message: string): false {
    const isRepeat = this.issues.at(-1)?.key === key && this.issues.at(-1)?.message === message
    if (!isRepeat) this.issues.push({ key, path: pathOfKey(key, this.#options), message })
    return false
  }
}
