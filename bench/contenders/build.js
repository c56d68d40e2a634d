import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const FILES = { formtap: 'dist/index.js', 'formtap/express': 'dist/adapters/express/index.js' }

/** Imports an entry of this build, or of the one in another checkout. */
export const importBuild = (entry, checkout) => import(checkout ? pathToFileURL(join(checkout, FILES[entry])) : entry)

/** A module of contenders is loaded once for each build, and its address says for which. */
export const checkoutOf = (address) => new URL(address).searchParams.get('checkout')
