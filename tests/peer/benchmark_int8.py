"""Times int8 prediction beside transformers and ONNX Runtime, and scores each on BANKING77's test rows."""

import argparse
import csv
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmark import THREADS, ask_peer
from benchmark_work import MODELS
from product import probe, trainyard

TIMED_ROWS = {"MiniLM": 3080, "bert-base": 770}


def tuned_run(model: str, data: Path, runs: Path) -> Path:
    """Trains it on BANKING77 with no other settings, unless an earlier call has."""
    if not (runs / model).exists():
        trainyard(data / "banking77/train.csv", "--output", runs / model, "--set", f"model.base={MODELS[model]}")
    return runs / model


def banking_test_rows(data: Path) -> list[dict[str, str]]:
    with (data / "banking77/test.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def options_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder that holds banking77/")
    parser.add_argument("runs", type=Path, help="a folder that keeps the tuned models between calls")
    parser.add_argument("--only", action="append", choices=list(TIMED_ROWS), help="one model; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is reported")
    return parser


def measure(model: str, run: Path, data: Path, rounds: int, work: Path) -> dict[str, Any]:
    rows = banking_test_rows(data)
    texts = [row["text"] for row in rows]
    timed = texts[:: len(texts) // TIMED_ROWS[model]]
    trainyard("export", run, "--output", work / "whole")
    trainyard("export", run, "--output", work / "onnx", "--format", "onnx")
    validation = trainyard("export", run, "--output", work / "onnx-int8", "--format", "onnx", "--quantize", "int8")
    job = {"texts": texts, "labels": [row["category"] for row in rows], "timed": timed}
    script = "benchmark_int8_peers.py"
    accuracy = ask_peer("prepare", job, work, script=script)[0]

    speeds: list[dict[str, float]] = []
    for _ in range(rounds):
        speeds.append(ask_peer("time", job, work, tuned=True, script=script)[0])
        for precision in ("fp32", "int8"):
            settings = [f"train.precision={precision}", f"train.threads={THREADS}"]
            speeds[-1][f"Trainyard, {precision}"] = probe("time_prediction", model=run, texts=timed, settings=settings)
    ours = trainyard("evaluate", run, "--data", data / "banking77/test.csv", "--set", "train.precision=int8")["int8"]
    accuracy |= {"Trainyard, fp32": ours["before"], "Trainyard, int8": ours["after"]}
    return {
        "validation": validation["int8"],
        "sides": {
            side: {"rows_per_second": statistics.median(each[side] for each in speeds), "accuracy": accuracy[side]}
            for side in speeds[0]
        },
    }


def main() -> None:
    options = options_parser(__doc__).parse_args()
    data, runs = options.data.resolve(), options.runs.resolve()
    results = {}
    for model in options.only or TIMED_ROWS:
        with tempfile.TemporaryDirectory() as work:
            results[model] = measure(model, tuned_run(model, data, runs), data, options.rounds, Path(work))
        sides = results[model]["sides"]
        print(f"\n| {model} | Rows/s | Trainyard in int8 is | Test accuracy |\n|---|--:|--:|--:|")
        for side, figures in sides.items():
            ratio = sides["Trainyard, int8"]["rows_per_second"] / figures["rows_per_second"]
            print(f"| {side} | {figures['rows_per_second']:,.0f} | {ratio:.2f}× | {figures['accuracy']:.4f} |")
    print(json.dumps(results))


if __name__ == "__main__":
    main()
