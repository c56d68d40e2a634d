import { existsSync, readdirSync, readlinkSync } from 'node:fs'

const DESCRIPTORS = '/proc/self/fd'

function targetOf(descriptor) {
  try {
    return readlinkSync(`${DESCRIPTORS}/${descriptor}`)
  } catch {
    // The one that listed the others has closed since.
    return ''
  }
}

/** The files in a folder and, where the system tells, those in it that this process has open, even if removed. */
export function leftovers(folder) {
  const open = existsSync(DESCRIPTORS) ? readdirSync(DESCRIPTORS).map(targetOf) : []
  return [...readdirSync(folder), ...open.filter((path) => path.startsWith(folder))]
}
