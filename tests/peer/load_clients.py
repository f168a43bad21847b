"""Clients that each send their next request as soon as the last is answered.

They share one thread and use bare sockets, so that they leave the cores to the server.
"""

import itertools
import json
import re
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack

from server import HOST

CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def request_bytes(body: bytes, length: int | None = None) -> bytes:
    head = f"POST /predict HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body) if length is None else length}\r\n\r\n".encode() + body


def run_clients(
    port: int, texts: list[str], clients: int, seconds: float, check: Callable[[int, bytes], None] | None = None
) -> list[float]:
    """Returns the seconds that each answer took. `check` gets a text's number and its answer."""
    requests = itertools.cycle(enumerate(request_bytes(json.dumps({"inputs": [text]}).encode()) for text in texts))
    selector = selectors.DefaultSelector()
    pending: dict[socket.socket, tuple[int, float, bytearray]] = {}

    def send(connection: socket.socket) -> None:
        number, request = next(requests)
        pending[connection] = number, time.perf_counter(), bytearray()
        connection.sendall(request)

    latencies = []
    end = time.perf_counter() + seconds
    with ExitStack() as stack:
        for _ in range(clients):
            connection = stack.enter_context(socket.create_connection((HOST, port)))
            selector.register(connection, selectors.EVENT_READ, connection)
            send(connection)
        while time.perf_counter() < end:
            for key, _events in selector.select(1):
                number, start, received = pending[key.data]
                part = key.data.recv(65536)
                assert part, "the server closed a connection"
                received += part
                head, gap, body = received.partition(b"\r\n\r\n")
                if not gap or not (length := CONTENT_LENGTH.search(head)) or len(body) < int(length[1]):
                    continue
                assert head.startswith(b"HTTP/1.1 200"), received
                latencies.append(time.perf_counter() - start)
                if check:
                    check(number, bytes(body))
                send(key.data)
    return latencies
