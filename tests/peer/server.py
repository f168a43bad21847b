"""Runs trainyard --batch serve on a free port of loopback."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"


@dataclass
class Server:
    process: subprocess.Popen[str]
    announcement: Any

    @property
    def url(self) -> str:
        return str(self.announcement["url"])

    @property
    def port(self) -> int:
        return int(self.url.rsplit(":", 1)[1])

    def call(self, path: str, body: Any = None) -> Any:
        with closing(HTTPConnection(HOST, self.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body))
            response = connection.getresponse()
            text = response.read().decode()
        if response.status != 200:
            raise RuntimeError(f"{path} gave {response.status}: {text}")
        return json.loads(text)


@contextmanager
def serving(model: Path | str, *settings: str, token: str = "", flags: Sequence[str] = ()) -> Iterator[Server]:
    command = ["trainyard", "--batch", "serve", str(model), "--port", "0", "--json", *flags]
    command += [word for setting in settings for word in ("--set", setting)]
    environment = os.environ | {"TRAINYARD_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            announcement = json.loads(process.stdout.readline())
            if "error" in announcement:
                raise RuntimeError(announcement["error"])
            yield Server(process, announcement)
        finally:
            process.terminate()
