export const HELP = `Reads and writes urlencoded and multipart form bodies of any size.

Usage
  formtap decode [file]                     print the fields
  formtap get KEY [file]                    write one value's or file's bytes
  formtap encode [key=value | key@file]...  write a body
  formtap escape [text]                     escape one key or value
  formtap unescape [text]                   unescape one key or value
  formtap url URL                           show an address and its parameters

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

Flags
  -o, --output FILE     write to FILE, whole or not at all; - is standard output
  --lines               decode, get: read one body or address a line
  --raw                 decode, get: take the bytes as they are
  --json                decode, url: print one JSON object
  --nest                decode: print one object, nested by bracket keys
  --rows NAME           decode: print each row of NAME[0][...] as a JSON line
  --dots                with --nest or --rows: user.name is a path too
  --appends MODE        with --nest or --rows: each (default), or merge as Rails
  --indices MODE        with --nest or --rows: auto (default), compact or keys
  --depth N             with --nest or --rows: most levels in a key (default 32)
  --multipart           encode: write multipart, and its Content-Type to stderr
  --files DIR           decode: save the files in DIR; encode: find them there
  --only KEY            decode: print only this key; may be repeated
  --base64              get: decode the value; encode: encode the files
  --charset LABEL       the charset of the input (default utf-8)
  --charset-field KEY   with --json or --nest: the field that names the charset
  --no-strict-text      read bytes that are not text as U+FFFD
  --strict-escapes      refuse a % without two hex digits
  --no-space-as-plus    read + as itself, and write a space as %20
  --escape STYLE        rfc3986 (default), whatwg as URLSearchParams, or php
  --key-bytes N, --value-bytes N, --fields N, --body-bytes N
                        refuse input over a limit (default: none)
  -h, --help            show this
  -v, --version         show the version

Exit status: 0, 1 for bad input or a missing key, 2 for bad usage.
`
