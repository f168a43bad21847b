"""Loads a classifier's server with good requests, and with slow, broken and oversized ones beside them.

It checks every answer against `predict`, and reports the server's memory minute by minute.
"""

import argparse
import json
import random
import re
import socket
import struct
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from load_clients import request_bytes, run_clients
from product import trainyard
from server import HOST, serving

GOOD = request_bytes(b'{"inputs": ["a text"]}')


def status_after(port: int, *parts: bytes, pause: float = 0) -> str:
    with socket.create_connection((HOST, port), timeout=90) as connection:
        try:
            for part in parts:
                connection.sendall(part)
                time.sleep(pause)
        except ConnectionError:
            pass  # it has been refused already, and the reason may still be there to read
        try:
            return connection.recv(12)[9:].decode() or "closed"
        except ConnectionError:
            return "closed"


def leave_early(port: int, request: bytes) -> str:
    with socket.create_connection((HOST, port)) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # ends with a reset
        connection.sendall(request)
    return "left"


def inputs_request(texts: list[str]) -> bytes:
    return request_bytes(json.dumps({"inputs": texts}).encode())


def misbehaviours(port: int, draw: random.Random) -> dict[str, tuple[Callable[[], str], set[str]]]:
    """Each kind of client, and what may become of it."""
    bytewise = [GOOD[i : i + 1] for i in range(len(GOOD))]
    return {
        "slow": (lambda: status_after(port, *bytewise, pause=0.02), {"200"}),
        "too slow": (lambda: status_after(port, *bytewise, pause=0.5), {"408", "closed"}),
        "stalled": (lambda: status_after(port, GOOD[:-5]), {"408"}),
        "silent": (lambda: status_after(port), {"closed"}),
        "noise": (lambda: status_after(port, draw.randbytes(300) + b"\r\n\r\n"), {"400"}),
        "broken JSON": (lambda: status_after(port, request_bytes(b'{"inputs": ["' + draw.randbytes(50))), {"400"}),
        "cut off": (lambda: leave_early(port, GOOD[: draw.randrange(len(GOOD))]), {"left"}),
        "gone before the answer": (lambda: leave_early(port, inputs_request(["a text"] * 50)), {"left"}),
        "huge body": (lambda: status_after(port, request_bytes(b" " * 8_000_000)), {"413"}),
        "huge promise": (lambda: status_after(port, request_bytes(b"", 10**12)), {"413"}),
        "huge text": (lambda: status_after(port, inputs_request(["word " * 200_000])), {"413"}),
        "too many texts": (lambda: status_after(port, inputs_request(["a"] * 50_000)), {"413"}),
    }


def repeat(end: float, client: Callable[[], str]) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    while time.monotonic() < end:
        outcomes[client()] += 1
        time.sleep(0.2)
    return outcomes


def resident_megabytes(pid: int) -> int:
    return round(int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, help="a file of texts")
    parser.add_argument("--minutes", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        trainyard("predict", options.model, "--data", options.data, "--output", Path(work) / "answers.json")
        expected = json.loads((Path(work) / "answers.json").read_text())

    def check(number: int, body: bytes) -> None:
        (answer,), wanted = json.loads(body), expected[number]
        assert (answer["text"], answer["label"]) == (wanted["text"], wanted["label"]), answer
        assert all(abs(answer["probabilities"][key] - each) < 1e-5 for key, each in wanted["probabilities"].items())

    report: dict[str, Any] = {"checked_answers": 0, "megabytes": []}
    with serving(options.model) as server, ThreadPoolExecutor(16) as pool:
        end = time.monotonic() + 60 * options.minutes
        kinds = misbehaviours(server.port, random.Random(0))
        others = {name: pool.submit(repeat, end, client) for name, (client, _) in kinds.items()}
        for _ in range(options.minutes):
            report["checked_answers"] += len(run_clients(server.port, [row["text"] for row in expected], 32, 60, check))
            report["megabytes"].append(resident_megabytes(server.process.pid))
        report["others"] = {name: each.result() for name, each in others.items()}
        server.process.terminate()
        report["exit_code"] = server.process.wait()
    print(json.dumps(report, indent=2))
    assert report["exit_code"] == 0 and all(set(report["others"][name]) <= kinds[name][1] for name in kinds)


if __name__ == "__main__":
    main()
