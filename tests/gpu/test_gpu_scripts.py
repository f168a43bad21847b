"""Keeps the scripts for a GPU server working on machines that have no GPU."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from check_gpu import resumes_exactly


@pytest.mark.parametrize("example", ["example", "example-chat"])
def test_a_killed_run_resumes_exactly_on_the_simulated_gpu(example, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(Path(shutil.which("trainyard")).with_name("libsimulated_gpu.so")))
    assert resumes_exactly(example, tmp_path, steps=40)


def test_the_benchmark_times_both_programs():
    command = [
        sys.executable,
        Path(__file__).with_name("gpu_benchmark.py"),
        "--device",
        "cpu",
        "--only",
        "MiniLM, short",
    ]
    table = subprocess.check_output([*command, "--steps", "2", "--warm-steps", "1"], text=True)
    name, ours, theirs, ratio = table.splitlines()[-1].split("|")[1:5]
    assert name.strip() == "MiniLM, short"
    assert float(ratio) == pytest.approx(float(theirs) / float(ours), rel=0.02)
