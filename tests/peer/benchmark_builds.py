"""Times this build beside another one of Trainyard, such as one with another LibTorch. The two take turns."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmark_work import WORKLOADS, Workload
from product import run, steps_of

Timing = Callable[[str, Path], float]  # from a program and an empty folder, to seconds
TRAINING = ["MiniLM, banking77", "MiniLM, long", "MiniLM, banking77, LoRA", "bert-base, banking77"]


def batch(program: str, *arguments: str | Path) -> float:
    start = time.perf_counter()
    run([program, "--batch", *map(str, arguments), "--json"])
    return time.perf_counter() - start


def median_step(program: str, folder: Path, *arguments: str | Path) -> float:
    """Both builds take the same batches, so their medians can be compared."""
    batch(program, *arguments, "--output", folder / "run", "--set", "checkpoint={topk: 0, last: false}")
    times = [step["seconds"] for step in steps_of(folder / "run")]
    return float(statistics.median(later - earlier for earlier, later in zip(times[1:], times[2:], strict=False)))


def training(load: Workload, data: Path, precision: str) -> Timing:
    settings = f"train={{max_steps: {2 + load.timed_steps}, precision: {precision}}}"
    return lambda program, folder: median_step(program, folder, load.write_config(data, folder), "--set", settings)


def timings(data: Path, work: Path) -> dict[str, Timing]:
    loads = [load for load in WORKLOADS if load.name in TRAINING]
    found = {f"A step: {load.name}": training(load, data, "fp32") for load in loads}
    found[f"A step: {loads[0].name}, bf16"] = training(loads[0], data, "bf16")
    chat = ["example-chat", "--set", "model.base=HuggingFaceTB/SmolLM2-135M-Instruct", "--set", "train.baseline=none"]
    chat += ["--set", "train.max_steps=8", "--set", "generation.max_new_tokens=1"]
    found["A step: SmolLM2 with LoRA"] = lambda program, folder: median_step(program, folder, *chat)

    # Every twentieth line, unless it is only a part of a question.
    lines = (data / "banking77/train.csv").read_text().splitlines(keepends=True)
    few = work / "few.csv"
    few.write_text("".join(line for line in lines[::20] if line.count('"') % 2 == 0 and "," in line))
    batch("trainyard", few, "--output", work / "model")
    found["A run with no settings, on 500 rows"] = lambda program, folder: batch(
        program, few, "--output", folder / "run"
    )
    questions = ["--data", str(data / "banking77/test.csv"), "--output"]
    found["Predicting 3,080 rows"] = lambda program, folder: batch(
        program, "predict", work / "model", *questions, folder / "answers.csv"
    )
    found["Auditing 500 rows"] = lambda program, folder: batch(program, "audit", few)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds banking77/")
    parser.add_argument("other", help="the other build's trainyard")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="the rows whose names contain this")
    asked = parser.parse_args()
    print("| | Seconds | The other's | Speed, as a ratio to the other's | Its range |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        for name, timing in timings(asked.data.resolve(), Path(work)).items():
            if asked.only not in name:
                continue
            seconds: dict[str, list[float]] = {"trainyard": [], asked.other: []}
            for number in range(asked.rounds):
                for program in sorted(seconds, reverse=number % 2 == 1):
                    with tempfile.TemporaryDirectory() as folder:
                        seconds[program].append(timing(program, Path(folder)))
            ours, theirs = seconds.values()
            ratios = [other / own for own, other in zip(ours, theirs, strict=True)]
            cells = [f"{statistics.median(each):.3f}" for each in (ours, theirs, ratios)]
            print(f"| {name} | {' | '.join(cells)} | {min(ratios):.2f} to {max(ratios):.2f} |", flush=True)


if __name__ == "__main__":
    main()
