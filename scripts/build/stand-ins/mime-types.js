// What type-is and the command line use of mime-types. The table is large, so it loads at the first lookup.
import load from 'load:express'

export const lookup = (extension) => load['mime-types']().lookup(extension)
