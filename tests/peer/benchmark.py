"""Times Trainyard and Hugging Face Trainer in turn, on the same batches, weights, threads and settings."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from product import probe, steps_of

WARM_STEPS = 5


def peak_megabytes(command: list[str], log: Path) -> float:
    """Runs the command to its end."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(log.read_text())
    return usage.ru_maxrss * 1024 / 1e6


def one_round(config: Path, steps: int, work: Path) -> dict[str, float]:
    run = work / "run"
    settings = [f"train.max_steps={steps}", "data.valid=", "data.test=", "data.valid_fraction=0"]
    settings += ["metrics.threshold_search=none", "train.label_smoothing=0"]
    command = ["trainyard", "--batch", str(config), "--output", str(run)]
    our_memory = peak_megabytes(command + [word for setting in settings for word in ("--set", setting)], work / "log")
    our_times = [step["seconds"] for step in steps_of(run)]

    resolved = json.loads((run / "run.json").read_text())["settings"]
    batch_size = int(resolved["train.batch_size"])
    job = {
        "settings": resolved,
        "labels": len(json.loads((run / "checkpoints/last/config.json").read_text())["id2label"]),
        "rows": probe("batches", config=run / "config.yaml")[: steps * batch_size],
    }
    (work / "job.json").write_text(json.dumps(job))
    peer = [sys.executable, str(Path(__file__).with_name("benchmark_trainer.py")), str(work)]
    their_memory = peak_megabytes(peer, work / "log")
    their_times = json.loads((work / "times.json").read_text())

    def speed(times: list[float]) -> float:
        return (steps - WARM_STEPS) * batch_size / (times[steps - 1] - times[WARM_STEPS - 1])

    return {"ours": speed(our_times), "theirs": speed(their_times), "our_mb": our_memory, "their_mb": their_memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+", type=Path)
    parser.add_argument("--steps", type=int, default=45, help="updates a round; they have to fit in one epoch")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    results: dict[str, Any] = {}
    for config in options.configs:
        rounds = []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as work:
                rounds.append(one_round(config, options.steps, Path(work)))
        results[config.stem] = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
    if options.json:
        print(json.dumps(results, indent=2))
        return
    print(
        "| Data | Examples a second | Trainer's | Ratio | Peak MB | Trainer's | Ratio |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, result in results.items():
        ours, theirs, our_mb, their_mb = result.values()
        print(f"| {name} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.1f} ", end="")
        print(f"| {our_mb:.0f} | {their_mb:.0f} | {our_mb / their_mb:.2f} |")


if __name__ == "__main__":
    main()
