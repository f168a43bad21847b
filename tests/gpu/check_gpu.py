"""Checks the GPU path on a machine that has a GPU: the backend's tests, a kill and resume, and the benchmark.

It needs trainyard, backend_tests and backend_benchmark on PATH.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

STEPS = 300
PEER_PACKAGES = ["transformers", "peft", "accelerate"]


def steps_in(run: Path) -> list[Any]:
    events = map(json.loads, (run / "events.jsonl").read_text().splitlines())
    return [(event["step"], event["loss"]) for event in events if event["type"] == "step"]


def has_checkpoint(run: Path) -> bool:
    return any(run.glob("checkpoints/epoch_*/checkpoint.json"))


def resumes_exactly(example: str, work: Path, steps: int = STEPS) -> bool:
    """Kills a run with dropout after its first checkpoint, resumes it, and compares it with an unbroken one."""
    settings = [
        f"train={{device: cuda, max_steps: {steps}, epochs: 1000}}",
        "model.dropout=0.1",
        "early_stopping.enabled=false",
        "generation.max_new_tokens=2",
        f"checkpoint={{every_n_steps: {steps // 10}, model_only: false, max: 2, topk: 0}}",
    ]
    command = ["trainyard", "--batch", example, *(word for each in settings for word in ("--set", each)), "--output"]
    whole, killed = work / f"{example}-whole", work / f"{example}-killed"
    with (work / f"{example}.log").open("w") as log:
        options: dict[str, Any] = {"stdout": log, "stderr": log, "env": os.environ | {"XDG_DATA_HOME": str(work)}}
        subprocess.run([*command, str(whole)], check=True, **options)
        process = subprocess.Popen([*command, str(killed)], **options)
        while process.poll() is None and not has_checkpoint(killed):
            time.sleep(0.005)
        process.kill()
        if process.wait() >= 0:
            raise RuntimeError("the run ended before it could be killed")
        subprocess.run(["trainyard", "--batch", "resume", str(killed)], check=True, **options)
    weights = [(run / "checkpoints/last/model.safetensors").read_bytes() for run in (whole, killed)]
    return len(steps_in(whole)) == steps and steps_in(whole) == steps_in(killed) and weights[0] == weights[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="a new folder for the runs and their logs (default: a temporary one)")
    work = parser.parse_args().work or Path(tempfile.mkdtemp(prefix="trainyard-gpu-"))
    work.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["backend_tests", "CUDA has bfloat16"], check=False).returncode != 0:
        sys.exit("There is no GPU with bf16 here, or this build has no CUDA.")

    passed = {"the backend's tests": subprocess.run(["backend_tests", "CUDA"], check=False).returncode == 0}
    for example in ("example", "example-chat"):
        name = f"a kill and resume of {example}"
        try:
            passed[name] = resumes_exactly(example, work.resolve())
        except (subprocess.CalledProcessError, RuntimeError) as error:
            print(f"{name}: {error}")
            passed[name] = False
    passed["the backend's timings"] = subprocess.run(["backend_benchmark"], check=False).returncode == 0
    if missing := [name for name in PEER_PACKAGES if not importlib.util.find_spec(name)]:
        print(f"SKIP the benchmark beside Trainer, which needs: pip install {' '.join(missing)}")
    else:
        benchmark = [sys.executable, str(Path(__file__).with_name("gpu_benchmark.py"))]
        passed["the benchmark beside Trainer"] = subprocess.run(benchmark, check=False).returncode == 0
    for name, good in passed.items():
        print("PASS" if good else "FAIL", name)
    print(f"The runs and their logs are in {work}")
    return 0 if all(passed.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
