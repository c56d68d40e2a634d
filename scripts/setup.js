// Makes a fresh clone ready: installs what is missing, and builds.
import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// Installing builds too. Its output goes to standard error, to keep that of `npm start` clean.
const command = existsSync('node_modules/typescript') ? 'npm run --silent build' : 'npm ci --include=dev'
execSync(command, { stdio: ['ignore', 2, 2] })
