// `npm start`: decodes a fixture, or the file given after `--`.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'

const fixture = resolve('fixtures/checkout.form')
process.chdir(process.env.INIT_CWD ?? '.')
const args = process.argv.slice(2)
const isCommand = /^(decode|get|encode|escape|unescape|url)$/.test(args[0])
const hasFile = args.some((arg) => arg === '-' || existsSync(arg)) || /^[^-]/.test(args[0] ?? '')
if (!isCommand) process.argv.splice(2, 0, 'decode', ...(hasFile ? [] : [fixture]))
await import('../dist/cli/main.js')
