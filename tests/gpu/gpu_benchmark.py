"""Times `trainyard --batch` beside Trainer on one GPU, both in bf16, on the same weights and rows.

It needs trainyard on PATH, and a GPU that nothing else is using.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from gpu_workloads import WORKLOADS, Workload


def used_megabytes(device: str) -> float:
    if device == "cpu":
        return 0
    free, total = torch.cuda.mem_get_info()
    return float(total - free) / 1e6


def peak_megabytes(command: list[str], folder: Path, device: str) -> float:
    """Runs the command, and returns by how much the GPU's used memory rose. That includes CUDA's own."""
    before = peak = used_megabytes(device)
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, used_megabytes(device))
            time.sleep(0.02)
    if process.returncode != 0:
        sys.exit((folder / "log").read_text())
    return peak - before


def table_row(load: Workload, folder: Path, device: str, warm_steps: int, steps: int) -> str:
    load.write(folder, warm_steps + steps)
    ours = ["trainyard", "--batch", str(folder / "config.yaml"), "--output", str(folder / "run")]
    our_memory = peak_megabytes([*ours, "--set", f"train.device={device}"], folder, device)
    events = map(json.loads, (folder / "run/events.jsonl").read_text().splitlines())
    times = [event["seconds"] for event in events if event["type"] == "step"]
    # A step is reported once the next has been queued, and the last has no next. So the timed steps end one earlier.
    our_step = (times[-2] - times[warm_steps - 1]) / (steps - 1)

    peer = [
        sys.executable,
        str(Path(__file__).with_name("gpu_benchmark_peer.py")),
        str(folder),
        device,
        str(warm_steps),
    ]
    their_memory = peak_megabytes(peer, folder, device)
    their_step = float((folder / "peer_seconds").read_text()) / steps
    share = f"{our_memory / their_memory:.2f}" if their_memory else ""
    cells = [
        load.name,
        f"{1000 * our_step:.1f}",
        f"{1000 * their_step:.1f}",
        f"{their_step / our_step:.2f}",
        load.target,
    ]
    cells += [f"{our_memory:.0f}", f"{their_memory:.0f}", share, load.memory_target or ""]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the workloads whose names contain this")
    parser.add_argument("--steps", type=int, default=100, help="timed steps, at least 2")
    parser.add_argument("--warm-steps", type=int, default=20)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries the script out")
    asked = parser.parse_args()
    # Trainer would spread a batch over all the GPUs that it sees.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    print(torch.cuda.get_device_name() if asked.device == "cuda" else "The CPU", "with PyTorch", torch.__version__)
    print("| | A step, ms | Trainer's | Ratio | Target | GPU memory, MB | Trainer's | Share | Target |")
    print("|---" + "|--:" * 8 + "|")
    for load in WORKLOADS:
        if asked.only in load.name:
            with tempfile.TemporaryDirectory() as folder:
                print(table_row(load, Path(folder), asked.device, asked.warm_steps, asked.steps), flush=True)


if __name__ == "__main__":
    main()
