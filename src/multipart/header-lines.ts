import { invalidMultipart } from './faults.js'

/** Two of these that differ would leave it open how the part is to be read. */
const SINGLE = /^content-(disposition|type|transfer-encoding)$/

/** A part's headers, by their names in lower case. Repeated ones are joined by commas, as in HTTP. */
export function readPartHeaders(head: string, offset?: number): Map<string, string> {
  const headers = new Map<string, string>()
  // A line that starts with a blank continues the one before it.
  for (const line of head.split(/\r\n(?![ \t])/)) {
    if (line === '') continue
    const [start, sent] = /^([!-9;-~]+)[ \t]*:/.exec(line) ?? []
    if (start === undefined) {
      throw invalidMultipart('A part has a line that is not a header before its data', offset, 'bad-header')
    }
    const name = sent.toLowerCase()
    const value = line.slice(start.length).replaceAll('\r\n', '').trim()
    const earlier = headers.get(name)
    if (earlier === undefined) headers.set(name, value)
    else if (!SINGLE.test(name)) headers.set(name, `${earlier}, ${value}`)
    else if (name === 'content-disposition' || earlier !== value) {
      throw invalidMultipart(`A part has its ${sent} twice`, offset)
    }
  }
  return headers
}
