"""Times two one-thread ranks beside one, and compares their weights with those of one process.

Usage: ./dev peer python tests/peer/benchmark_ranks.py CONFIG
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from product import steps_of, trainyard
from safetensors.numpy import load_file

STEPS, WARM_UP, ROUNDS = 30, 4, 3


def train(run: Path, ranks: int, batch: int, precision: str) -> float:
    """Returns the seconds of a step."""
    train = {"processes": ranks, "batch_size": batch, "threads": 1, "max_steps": STEPS, "precision": precision}
    settings = [f"train={json.dumps(train)}", "data={test: null, valid: null, valid_fraction: 0}", "checkpoint.topk=0"]
    trainyard(sys.argv[1], "--output", run, *(word for each in settings for word in ("--set", each)))
    steps = steps_of(run)
    return float(steps[-1]["seconds"] - steps[WARM_UP - 1]["seconds"]) / (STEPS - WARM_UP)


with tempfile.TemporaryDirectory() as folder:
    runs = Path(folder)
    for precision in ("auto", "fp32"):
        for number in range(ROUNDS):
            one, two = (train(runs / f"{precision}-{number}-{ranks}", ranks, 32, precision) for ranks in (1, 2))
            print(
                f"{precision}: {one * 1000:.0f} and {two * 1000:.0f} ms a step, {2 * one / two:.2f}x the rows a second"
            )
    print(*re.findall(r".*pool.*|.*sum.*", (runs / "fp32-0-2/train.log").read_text()))

    train(runs / "whole", 1, 64, "fp32")
    ranks, whole = (load_file(runs / name / "checkpoints/last/model.safetensors") for name in ("fp32-0-2", "whole"))
    gaps = np.concatenate([np.abs(ranks[name] - whole[name]).ravel() for name in whole])
    losses = zip(steps_of(runs / "fp32-0-2"), steps_of(runs / "whole"), strict=True)
    print(
        f"Weights differ by {gaps.max():.1e} at most, and losses by {max(abs(a['loss'] - b['loss']) for a, b in losses):.1e}"
    )
