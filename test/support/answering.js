// Handlers that read a request with one of the readers, and answer with what they found.
import { finished } from 'node:stream/promises'
import { collect, FormParser, fields } from 'formtap'

export const typed = (parameters) => ({
  headers: { 'content-type': `Application/X-WWW-Form-URLEncoded${parameters}` },
})
export const encoded = (coding) => ({ headers: { 'content-encoding': coding } })
export const refusal = (status, code) => ({ status, body: { code: `ERR_FORM_${code}` } })

export const READERS = {
  async collect(req, options, seen) {
    seen.push(...(await collect(req, options)))
  },
  async fields(req, options, seen) {
    for await (const { key, value } of fields(req, options)) seen.push([key, value])
  },
  FormParser: (req, options, seen) =>
    finished(
      req.pipe(new FormParser({ headers: req.headers, ...options })).on('field', (...field) => seen.push(field)),
    ),
}

export function answering(read, options, report) {
  return async (req, res) => {
    const seen = []
    const error = await read(req, options, seen).then(
      () => undefined,
      (caught) => caught,
    )
    report?.({ seen, error })
    res.statusCode = error?.status ?? 200
    res.end(JSON.stringify(error ? { code: error.code, message: error.message } : Object.fromEntries(seen)))
  }
}
