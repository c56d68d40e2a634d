import { createHash } from 'node:crypto'
import { openNodeStream } from '../read/node/value-readable.js'
import { directoryStore } from './directory.js'
import type { Runtime } from './receive.js'

export const NODE: Runtime = { openStream: openNodeStream, directoryStore, createHash }
