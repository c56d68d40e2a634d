"""Posts standard input with urllib, and prints the status or the error: post.py URL HEADERS_AS_JSON [CERTIFICATE]

urllib always sends `Connection: close`, and writes the whole body before it reads.
"""
import json
import ssl
import sys
from urllib import error, request

url, headers, *certificate = sys.argv[1:]
handlers = [request.ProxyHandler({})]
if certificate:
    handlers.append(request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate[0])))
try:
    print(request.build_opener(*handlers).open(request.Request(url, sys.stdin.buffer.read(), json.loads(headers))).status)
except error.HTTPError as answer:
    answer.read()
    print(answer.code)
except OSError as failure:
    print(failure)
