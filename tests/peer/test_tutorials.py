"""Runs the tutorials' commands as they are written, but on a free port, and checks what the pages say of them."""

import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from cards import run_snippet
from server import HOST

DOCS = Path(__file__).parents[2] / "docs"


def follow(page, folder):
    """Returns a way to find a block's stdout by some of its words. A server runs until the page ends."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```$", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    outputs = {}
    with ExitStack() as servers:
        for language, code in blocks:
            own = code.replace("8080", str(port))
            if " serve " in code:
                command = ["sh", "-c", "exec " + own]
                server = servers.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True))
                servers.callback(server.terminate)
                assert any(line.startswith("Serving ") for line in server.stderr)
                continue
            command = ["sh", "-ec", own] if language == "sh" else [sys.executable, "-c", own]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, code + done.stderr[-2000:]
            outputs[code] = done.stdout
    return lambda words: next(output for code, output in outputs.items() if words in code)


def test_from_a_spreadsheet_to_a_service(tmp_path):
    shutil.copy(DOCS / "samples/tickets.csv", tmp_path)
    output_of = follow("tutorial.md", tmp_path)
    assert (tmp_path / "tickets.csv").read_bytes() == (DOCS / "samples/tickets.csv").read_bytes()
    first, second = (
        json.loads(next((tmp_path / "runs" / name / "checkpoints").glob("*valid*/checkpoint.json")).read_text())[
            "value"
        ]
        for name in ("first", "second")
    )
    assert first < 0.95 < 0.97 < second
    assert [row["label"] for row in json.loads(output_of("curl"))] == ["delivery", "billing"]
    assert run_snippet(tmp_path / "tickets-onnx")(["My parcel never came"])[0]["label"] == "delivery"


def test_a_chat_model(tmp_path):
    output_of = follow("tutorial-chat.md", tmp_path)
    # The untuned model never answers in this form. Which words fill it may depend on the processor's rounding.
    for words in ("--batch chat", "OpenAI"):
        assert re.fullmatch(r"The \w+ in the [\w ]+ is now o(n|ff)\.", output_of(words).strip())
    assert (tmp_path / "assistant.gguf").read_bytes().startswith(b"GGUF")
