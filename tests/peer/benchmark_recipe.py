"""Scores the auto recipe on public data, given only the training and test files, and times it beside its peers."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from benchmark import ask_peer, run_to_end, watch_for_event
from benchmark_work import MODELS

PEERS = "benchmark_recipe_peers.py"
TARGET_ACCURACY = 0.92


@dataclass(frozen=True)
class DataSet:
    train: str
    test: str
    metric: str
    first_rows: int | None = None

    def command(self, data: Path, work: Path, seed: int) -> list[str]:
        """Trains into work/run."""
        train = data / self.train
        if self.first_rows:
            with train.open("rb") as lines:
                train = work / train.name
                train.write_bytes(b"".join(islice(lines, self.first_rows)))
        # A dev.tsv beside the training file would be used otherwise.
        settings = ["data.valid=null", f"data.test={json.dumps(str(data / self.test))}", f"seed={seed}"]
        words = [word for setting in settings for word in ("--set", setting)]
        return ["trainyard", "--batch", str(train), *words, "--output", str(work / "run")]


DATA_SETS = {
    "banking77": DataSet("banking77/train.csv", "banking77/test.csv", "accuracy"),
    "banking77-10": DataSet("banking77/train-10.csv", "banking77/test.csv", "accuracy"),
    "banking77-5": DataSet("banking77/train-5.csv", "banking77/test.csv", "accuracy"),
    "goemotions": DataSet("goemotions/train.tsv", "goemotions/test.tsv", "f1_macro"),
    "goemotions-2000": DataSet("goemotions/train.tsv", "goemotions/test.tsv", "f1_macro", first_rows=2000),
}


def scores_in(run: Path, metric: str) -> dict[str, float]:
    record = json.loads((run / "run.json").read_text())
    return {
        "score": record["metrics"][f"test_{metric}"],
        "probe": record["baseline"]["metrics"][f"test_{metric}"],
        "ece": record["metrics"]["test_ece"],
    }


def score_table(options: argparse.Namespace) -> str:
    table = "| Data | Metric | Mean | Each seed | The probe | Calibration error |\n|---|---|--:|---|--:|--:|\n"
    for name in options.only or DATA_SETS:
        data_set = DATA_SETS[name]
        runs = []
        for seed in options.seeds:
            work = options.output / f"{name}-seed-{seed}"
            # The whole table takes hours, so it goes on from the runs that are there already.
            if not (work / "run").exists():
                work.mkdir(parents=True, exist_ok=True)
                run_to_end(data_set.command(options.data, work, seed), work)
            elif json.loads((work / "run/run.json").read_text())["status"] != "finished":
                run_to_end(["trainyard", "--batch", "resume", str(work / "run")], work)
            runs.append(scores_in(work / "run", data_set.metric))
            print(name, seed, json.dumps(runs[-1]), file=sys.stderr)
        mean = {key: f"{statistics.mean(run[key] for run in runs):.3f}" for key in runs[0]}
        each = ", ".join(f"{run['score']:.3f}" for run in runs)
        table += f"| {name} | {data_set.metric} | {mean['score']} | {each} | {mean['probe']} | {mean['ece']} |\n"
    return table


def time_ours(name: str, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """The seconds from the program's start until its first checkpoint is on disk, and until it ends."""
    work = options.output / f"{name}-seed-{options.seeds[0]}"
    work.mkdir(parents=True)
    saved = watch_for_event(work / "run", "checkpoint")
    started, _ = run_to_end(DATA_SETS[name].command(options.data, work, options.seeds[0]), work)
    ended = time.time()
    scores = scores_in(work / "run", "accuracy")
    return {
        "Trainyard, first checkpoint": {"seconds": saved[0] - started, "accuracy": scores["probe"]},
        "Trainyard, whole run": {"seconds": ended - started, "accuracy": scores["score"]},
    }


def time_peer(peer: str, name: str, options: argparse.Namespace, **settings: Any) -> dict[str, float]:
    """The seconds from Python's start until the model is trained, less any spent on the test rows."""
    files = {"train": str(options.data / DATA_SETS[name].train), "test": str(options.data / DATA_SETS[name].test)}
    job = files | settings | {"model": MODELS["MiniLM"], "seed": options.seeds[0]}
    with tempfile.TemporaryDirectory() as work:
        answer, started, _ = ask_peer(peer, job, Path(work), script=PEERS)
    return {"seconds": answer["trained"] - started, "accuracy": answer["accuracy"]}


def time_table(results: dict[str, dict[str, float]], reference: str) -> str:
    table = f"| | Seconds | As a share of {reference}'s | Test accuracy |\n|---|--:|--:|--:|\n"
    for who, result in results.items():
        share = result["seconds"] / results[reference]["seconds"]
        table += f"| {who} | {result['seconds']:.0f} | {share:.3f} | {result['accuracy']:.3f} |\n"
    return table


def beside_trainer(options: argparse.Namespace) -> str:
    results = time_ours("banking77", options)
    results["scikit-learn"] = time_peer("logistic_regression", "banking77", options)
    settings = {"rate": options.rate, "epochs": options.epochs, "stop_at": TARGET_ACCURACY}
    results["Trainer"] = time_peer("trainer", "banking77", options, **settings)
    return time_table(results, "Trainer")


def beside_setfit(options: argparse.Namespace) -> str:
    results = time_ours("banking77-10", options)
    results["scikit-learn"] = time_peer("logistic_regression", "banking77-10", options)
    results["SetFit"] = time_peer("setfit", "banking77-10", options, iterations=options.iterations)
    return time_table(results, "SetFit")


def main() -> None:
    tables = {"scores": score_table, "trainer": beside_trainer, "setfit": beside_setfit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("data", type=Path, help="a folder that holds banking77/ and goemotions/")
    parser.add_argument("output", type=Path, help="a folder for the runs")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="a timing uses the first")
    parser.add_argument("--only", action="append", choices=DATA_SETS, help="one row of the scores; may be repeated")
    parser.add_argument("--rate", type=float, default=3e-4, help="Trainer's learning rate")
    parser.add_argument("--epochs", type=int, default=3, help="the length of Trainer's schedule")
    parser.add_argument("--iterations", type=int, default=20, help="SetFit draws twice this many pairs a row")
    options = parser.parse_args()
    options.data = options.data.resolve()
    print(tables[options.table](options))


if __name__ == "__main__":
    main()
