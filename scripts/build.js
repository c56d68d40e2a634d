// `npm run build`: makes dist/ from src/.
import { rmSync } from 'node:fs'
import { bundleAll } from './build/bundles.js'
import { writeNotices } from './build/notices.js'
import { writeTypes } from './build/types.js'

rmSync('dist', { recursive: true, force: true })
writeTypes()
writeNotices(await bundleAll())
