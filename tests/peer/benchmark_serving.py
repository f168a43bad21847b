"""Times `serve` beside FastAPI with a transformers pipeline, and beside `predict` of a file."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmark import KEEP_MEMORY, Figures
from benchmark_int8 import TIMED_ROWS, banking_test_rows, options_parser, tuned_run
from load_clients import run_clients
from product import trainyard
from server import HOST, serving

CLIENTS = 32
SECONDS = 6


def time_server(port: int, texts: list[str]) -> Figures:
    while not run_clients(port, texts, 1, 1):  # until it is up and warm
        pass
    alone = run_clients(port, texts, 1, SECONDS / 2)
    together = run_clients(port, texts, CLIENTS, SECONDS)
    return {
        "one_client_ms": 1000 * statistics.median(alone),
        "requests_per_second": len(together) / SECONDS,
        "p99_ms": 1000 * statistics.quantiles(together, n=100)[-1],
    }


def time_peer(folder: Path, texts: list[str]) -> Figures:
    with socket.create_server((HOST, 0)) as listener:
        script = Path(__file__).with_name("benchmark_serving_peer.py")
        command = [sys.executable, str(script), str(folder), str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | KEEP_MEMORY) as process:
            try:
                return time_server(listener.getsockname()[1], texts)
            finally:
                process.kill()


def time_file(folder: Path, texts: list[str], setting: str, work: Path) -> float:
    """Rows a second, less the time that a file of one row takes."""

    def seconds(rows: list[str]) -> float:
        (work / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in rows))
        start = time.perf_counter()
        trainyard("predict", folder, "--data", work / "in.jsonl", "--output", work / "out.jsonl", "--set", setting)
        return time.perf_counter() - start

    return (len(texts) - 1) / (seconds(texts) - seconds(texts[:1]))


def one_round(folder: Path, texts: list[str], work: Path) -> dict[str, Figures]:
    figures = {"FastAPI and a pipeline": time_peer(folder, texts)}
    for precision in ("fp32", "int8"):
        setting = f"train.precision={precision}"
        with serving(folder, setting) as server:
            served = time_server(server.port, texts)
        figures[f"Trainyard, {precision}"] = served | {"file": time_file(folder, texts, setting, work)}
    return figures


def print_table(model: str, sides: dict[str, Figures]) -> None:
    peer = sides["FastAPI and a pipeline"]
    print(
        f"\n| {model} | Requests/s | Beside the peer | Of a file's rows/s | p99, ms | One client, ms | Of the peer's |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for side, own in sides.items():
        rate, latency = own["requests_per_second"], own["one_client_ms"]
        cells = [side, f"{rate:,.0f}", f"{rate / peer['requests_per_second']:.1f}×"]
        cells += [f"{rate / own['file']:.0%}" if "file" in own else "", f"{own['p99_ms']:.0f}"]
        print("| " + " | ".join([*cells, f"{latency:.2f}", f"{latency / peer['one_client_ms']:.2f}"]) + " |")


def main() -> None:
    options = options_parser(__doc__).parse_args()
    data = options.data.resolve()
    texts = [row["text"] for row in banking_test_rows(data)]
    texts = [texts[row * 997 % len(texts)] for row in range(len(texts))]  # the file is sorted by label
    results = {}
    for model in options.only or TIMED_ROWS:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            trainyard("export", tuned_run(model, data, options.runs.resolve()), "--output", work / "model")
            rounds = [one_round(work / "model", texts, work) for _ in range(options.rounds)]
        results[model] = {
            side: {key: statistics.median(each[side][key] for each in rounds) for key in figures}
            for side, figures in rounds[0].items()
        }
        print_table(model, results[model])
    print(json.dumps(results))


if __name__ == "__main__":
    main()
