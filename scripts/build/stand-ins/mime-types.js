// What type-is uses of mime-types, and only for a type that is given as a file extension.
import load from 'load:express'

export const lookup = (extension) => load['mime-types']().lookup(extension)
