"""A client of the embedded queue that does what berth's commands never would.

usage: raw_client.py SOCKET ask VERB ARGUMENTS_AS_JSON   prints the reply's bytes
       raw_client.py SOCKET hold COUNT                   keeps that many connections open
       raw_client.py SOCKET flood                        sends requests, and reads no reply
"""
import json
import signal
import socket
import struct
import sys
from typing import Any


def cbor(value: Any) -> bytes:
    def head(kind: int, number: int) -> bytes:
        return struct.pack(">BQ", kind << 5 | 27, number)

    if isinstance(value, bool):
        return b"\xf5" if value else b"\xf4"
    if isinstance(value, int):
        return head(0, value) if value >= 0 else head(1, -1 - value)
    if isinstance(value, str):
        return head(3, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return head(4, len(value)) + b"".join(map(cbor, value))
    return head(5, len(value)) + b"".join(cbor(key) + cbor(each) for key, each in value.items())


def connect() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(sys.argv[1])
    return connection


def request(verb: str, arguments: Any) -> bytes:
    body = cbor({"verb": verb, "arguments": arguments})
    return struct.pack(">I", len(body)) + body


if sys.argv[2] == "ask":
    stream = connect().makefile("rwb")
    stream.write(request(sys.argv[3], json.loads(sys.argv[4])))
    stream.flush()
    reply = stream.read(struct.unpack(">I", stream.read(4))[0])
    print(reply.decode("ascii", errors="ignore").replace("\0", ""))
elif sys.argv[2] == "hold":
    held = [connect() for _ in range(int(sys.argv[3]))]
    # Each has begun a request that it never completes.
    for each in held:
        each.send(request("nodes", [])[:-1])
    print("holding", flush=True)
    signal.pause()
else:
    flooded = connect()
    try:
        while True:
            flooded.sendall(request("job_page", [{}]))
    except ConnectionError:
        print("dropped")
