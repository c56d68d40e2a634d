// What type-is uses of mime-types, and only for a type that is given as a file extension.
import load from 'load:mime-types'

export const lookup = (extension) => load().lookup(extension)
