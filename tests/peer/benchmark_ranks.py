"""Times two one-thread ranks beside one, and compares their weights with those of one process.

Usage: ./dev peer python tests/peer/benchmark_ranks.py CONFIG
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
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
            # What the machine allows: two runs side by side, with nothing to tell each other.
            with ThreadPoolExecutor() as pool:
                beside = [pool.submit(train, runs / f"{precision}-{number}-{name}", 1, 32, precision) for name in "ab"]
            apart = max(each.result() for each in beside)
            print(f"{precision}: {one:.3f} s a step alone, {apart:.3f} apart, {two:.3f} as ranks: {2 * one / two:.2f}x")
    megabytes = float(re.findall(r"The ranks sum (\S+) MB", (runs / "fp32-0-2/train.log").read_text())[0])
    command = ["mpirun", "--allow-run-as-root", "-n", "2", "trainyard_probe", "time_sum"]
    summed = subprocess.check_output(command, input=json.dumps({"bytes": int(megabytes * 1e6)}), text=True)
    print(f"Summing {megabytes} MB takes {float(summed.replace('null', '')):.3f} s")

    train(runs / "whole", 1, 64, "fp32")
    ranks, whole = (load_file(runs / name / "checkpoints/last/model.safetensors") for name in ("fp32-0-2", "whole"))
    gaps = np.concatenate([np.abs(ranks[name] - whole[name]).ravel() for name in whole])
    losses = zip(steps_of(runs / "fp32-0-2"), steps_of(runs / "whole"), strict=True)
    loss_gap = max(abs(first["loss"] - second["loss"]) for first, second in losses)
    print(f"Weights differ by {gaps.max():.1e} at most, and losses by {loss_gap:.1e}")
