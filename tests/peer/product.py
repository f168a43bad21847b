"""Runs the built programs, which ./dev peer puts on PATH."""

import json
import subprocess
from pathlib import Path
from typing import Any


def run(command: list[str], request: str = "") -> Any:
    done = subprocess.run(command, input=request, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"exit {done.returncode}: {done.stderr[-2000:]}")
    return json.loads(done.stdout)


def trainyard(*arguments: str | Path) -> Any:
    return run(["trainyard", "--batch", *map(str, arguments), "--json"])


def probe(question: str, **request: Any) -> Any:
    return run(["trainyard_probe", question], json.dumps(request, default=str))


def steps_of(folder: Path) -> list[dict[str, Any]]:
    events = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    return [event for event in events if event["type"] == "step"]
