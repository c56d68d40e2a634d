import { type Limits as DriverLimits, MiB } from '../../core/limits.js'
import type { DefaultLimits } from '../../http/plan.js'
import { COMPRESSED, STREAMING } from '../../read/default-limits.js'
import { FRAMEWORK_LIMITS } from '../whole-body.js'
import type { Limits } from './types.js'

export const FIELD_SIZE: number = MiB

const { headerBytes } = STREAMING.http

/** Multer takes a body of any size, so we do too. It cannot read compressed bodies, so those keep formtap's limits. */
export const UPLOAD_LIMITS: DefaultLimits = {
  ...FRAMEWORK_LIMITS,
  http: { ...FRAMEWORK_LIMITS.http, headerBytes },
  compressed: { ...FRAMEWORK_LIMITS.compressed, headerBytes, ...COMPRESSED },
}

export function checkLimits(limits: Limits | undefined): Limits {
  for (const [name, value] of Object.entries(limits || {})) {
    const limit = value ?? Infinity
    if (limit === Infinity || (Number.isInteger(limit) && limit >= 0)) continue
    throw new TypeError(`Expected limits.${name} to be a non-negative integer or Infinity`)
  }
  return limits || {}
}

/**
 * The limits that the driver enforces. `fileSize` is left out, because it must not apply to files that a filter skips.
 */
export function driverLimits({ fieldSize, parts, files }: Limits): DriverLimits {
  return { valueBytes: fieldSize ?? FIELD_SIZE, fields: parts, files }
}
