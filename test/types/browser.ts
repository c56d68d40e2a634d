// Compiled with the DOM's types and without Node's.
import { collect, decodeBase64, encodeStream, FormParserStream, fields } from 'formtap/web'

declare const request: Request

const response = await fetch('/', { method: 'POST', body: encodeStream({ file: new Blob([]) }) })
await collect(response, { signal: request.signal })
if (response.body) await collect(response.body.pipeThrough(new FormParserStream()))
for await (const { stream } of fields(request, { stream: true })) if (stream) new Response(decodeBase64(stream))
