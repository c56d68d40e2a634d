import { COMMANDS } from './commands/index.js'
import { FLAGS } from './flags.js'

const COMMAND_LINES = Array.from(COMMANDS, ([name, { usage, about }]) => row(`formtap ${name} ${usage}`, 42, about))

const FLAG_LINES = Object.entries(FLAGS).map(([name, flag], at, all) => {
  const heading = flag.commands === all[at - 1]?.[1].commands ? '' : `\nFlags of ${flag.commands}\n`
  return heading + row(`${'short' in flag ? `-${flag.short}, ` : ''}--${name} ${flag.value}`, 22, flag.about)
})

export const HELP = `Reads and writes urlencoded and multipart form bodies of any size.

Usage
${COMMAND_LINES.join('')}
  Without a file or a text, standard input is read. Into a pipe, decode prints
  JSON lines, which encode reads when it has no arguments. decode and get read
  a body, the query of an address, or a saved HTTP request, gzipped or not.

Examples
  echo 'q=green+tea&page=2' | formtap decode
  formtap decode --nest order.form
  formtap decode --rows items order.form
  formtap decode --files photos upload.http
  formtap decode --lines access.log.gz
  formtap get photo upload.form --base64 -o photo.jpg
  formtap encode title='A day out' photo@photo.jpg --base64 -o upload.form
  formtap encode --multipart title=Tea photo@tea.jpg -o body 2> headers
  formtap decode body.form | grep -v '"key":"card"' | formtap encode
  formtap unescape --charset windows-1252 citt%E0
${FLAG_LINES.join('')}
Exit status: 0, 1 for bad input or a missing key, 2 for bad usage.
`

function row(term: string, width: number, about: string): string {
  return `  ${term.padEnd(width)}${about}\n`
}
