"""Measures the audit beside cleanlab, suggestions beside random picking, and the map beside PCA, on BANKING77."""

import argparse
import csv
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.rank import get_label_quality_scores
from product import probe, trainyard
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FLIPPED_SHARE = 0.05
TARGET_ACCURACY = 0.88
SHOWN_LABEL_COUNTS = (0, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Rows:
    name: str
    texts: list[str]
    labels: Any

    def as_request(self) -> dict[str, Any]:
        return {"texts": self.texts, "labels": self.labels.tolist()}


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        tables = {}
        for split in ("train", "test"):
            with (options.data / f"banking77/{split}.csv").open(newline="") as file:
                tables[split] = list(csv.reader(file))[1:]
        self.names = sorted({label for _, label in tables["train"]})
        self.train, self.test = (
            Rows(split, [text for text, _ in table], np.array([self.names.index(label) for _, label in table]))
            for split, table in tables.items()
        )

    def ask(self, question: str, **request: Any) -> Any:
        return probe(question, model=MODEL, threads=self.options.threads, **request)

    def vectors(self, rows: Rows) -> Any:
        """Trainyard's own, which are kept for the next time."""
        file = self.options.output / f"{rows.name}.vectors"
        if not file.exists():
            self.ask("row_vectors", texts=rows.texts, file=file)
        return np.fromfile(file, np.float32).reshape(len(rows.texts), -1)

    def flipped(self, kind: str, seed: int) -> Any:
        """Gives some rows another label: any, or one of the three whose rows are most like their label's."""
        labels = self.train.labels.copy()
        random = np.random.default_rng(seed)
        rows = random.choice(len(labels), round(FLIPPED_SHARE * len(labels)), replace=False)
        if kind == "any":
            labels[rows] = (labels[rows] + random.integers(1, len(self.names), len(rows))) % len(self.names)
            return labels
        vectors = self.vectors(self.train)
        centres = np.stack([vectors[labels == label].mean(0) for label in range(len(self.names))])
        nearest = NearestNeighbors(n_neighbors=3, metric="cosine").fit(centres).kneighbors(return_distance=False)
        labels[rows] = nearest[labels[rows], random.integers(0, 3, len(rows))]
        return labels

    def ranking_scores(self, ranking: Any, suggested: Any, labels: Any) -> list[float]:
        is_flipped = (labels != self.train.labels)[ranking]
        flips = is_flipped.sum()
        return [
            is_flipped[: len(labels) // 10].sum() / flips,
            is_flipped[:flips].mean(),
            average_precision_score(is_flipped, -np.arange(len(labels))),
            (np.asarray(suggested) == self.train.labels)[ranking][is_flipped].mean(),
        ]

    def audit(self) -> str:
        cases = [(kind, self.flipped(kind, seed)) for kind in ("any", "a like one") for seed in self.options.seeds]
        label_lists = [labels.tolist() for _, labels in cases]
        audits = self.ask("audits", texts=self.train.texts, names=self.names, label_lists=label_lists)
        scores: dict[str, list[list[float]]] = {}
        for (kind, labels), audit in zip(cases, audits, strict=True):
            rankings = {"Trainyard": (audit["ranking"], audit["suggested"])}
            # Of 1, 3, 10 and 30, this C served cleanlab best on other flips.
            classifier = LogisticRegression(C=10, max_iter=1000)
            # The file is sorted by the true label, which unshuffled folds would give away.
            folds = StratifiedKFold(5, shuffle=True, random_state=0)
            held_out = cross_val_predict(classifier, self.vectors(self.train), labels, cv=folds, method="predict_proba")
            for method in ("self_confidence", "normalized_margin"):
                quality = get_label_quality_scores(labels, held_out, method=method)
                rankings[f"cleanlab, `{method}`"] = (np.argsort(quality), held_out.argmax(1))
            for who, (ranking, suggested) in rankings.items():
                scores.setdefault(f"{kind} | {who}", []).append(self.ranking_scores(ranking, suggested, labels))
        table = (
            "| Flipped to | Ranked by | In the top tenth | In the top 500 | Average precision | Right suggestion |\n"
        )
        table += "|---|---|--:|--:|--:|--:|\n"
        for name, each in scores.items():
            table += f"| {name} | " + " | ".join(f"{mean:.3f}" for mean in np.mean(each, axis=0)) + " |\n"
        return table

    def labelling_runs(self, seed: int) -> dict[str, dict[str, Any]]:
        """The session has no chance in it, so each seed takes another tenth of the rows out of the pool."""
        left_out, pool = np.split(np.random.default_rng(seed).permutation(len(self.train.texts)), [1000])
        run = {"left_out": left_out.tolist(), "target": TARGET_ACCURACY, "least_labels": 1000, "most_labels": 4000}
        return {
            "Suggested, 10 at a time": {**run, "step": 10},
            "Suggested, 100 at a time": {**run, "step": 100},
            "Random": {**run, "step": 20, "order": pool.tolist()},
        }

    def simulate(self, runs: list[dict[str, Any]]) -> Any:
        pool, test = self.train.as_request(), self.test.as_request()
        return self.ask("labelling", names=self.names, pool=pool, test=test, runs=runs)

    def labelling(self) -> str:
        runs = [named for seed in self.options.seeds for named in self.labelling_runs(seed).items()]
        curves: dict[str, list[Any]] = {}
        for (name, run), result in zip(runs, self.simulate([run for _, run in runs]), strict=True):
            accuracies = np.array(result["accuracies"])
            reached = np.flatnonzero(accuracies >= TARGET_ACCURACY)
            needed = reached[0] * run["step"] if len(reached) else np.nan
            shown = [accuracies[count // run["step"]] for count in SHOWN_LABEL_COUNTS]
            curves.setdefault(name, []).append([needed, *shown, self.accuracy_of_peer(result["labelled"][:1000])])
        table = f"| Rows | Labels to {TARGET_ACCURACY} | Each seed | " + " | ".join(map(str, SHOWN_LABEL_COUNTS))
        table += " | 1000, scikit-learn |\n|---|--:|---|" + "--:|" * (len(SHOWN_LABEL_COUNTS) + 1) + "\n"
        for name, each in curves.items():
            needed, *shown = np.mean(each, axis=0)
            seeds = ", ".join(f"{curve[0]:.0f}" for curve in each)
            table += f"| {name} | {needed:.0f} | {seeds} | " + " | ".join(f"{mean:.3f}" for mean in shown) + " |\n"
        return table

    def accuracy_of_peer(self, rows: list[int]) -> float:
        """Shows whether the rows help a classifier that had no part in choosing them."""
        classifier = LogisticRegression(C=30, max_iter=1000)
        classifier.fit(self.vectors(self.train)[rows], self.train.labels[rows])
        return float(classifier.score(self.vectors(self.test), self.test.labels))

    def map(self) -> str:
        vectors = self.vectors(self.test)
        places = {
            "The vectors": vectors,
            "The map": np.array(self.ask("row_map", texts=self.test.texts))[:, 1:],
            "Two principal components": PCA(2).fit_transform(vectors),
        }
        table = "| Among | Share of a row's 10 nearest that have its label |\n|---|--:|\n"
        for name, points in places.items():
            nearest = NearestNeighbors(n_neighbors=10).fit(points).kneighbors(return_distance=False)
            table += f"| {name} | {(self.test.labels[nearest] == self.test.labels[:, None]).mean():.3f} |\n"
        return table

    def times(self) -> str:
        labels = self.flipped("any", self.options.seeds[0])
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "flipped.csv"
            with file.open("w", newline="") as lines:
                rows = zip(self.train.texts, (self.names[label] for label in labels), strict=True)
                csv.writer(lines).writerows([("text", "label"), *rows])
            start = time.perf_counter()
            trainyard("audit", file, "--set", f"train.threads={self.options.threads}")
            table = (
                f"| Work | Seconds |\n|---|--:|\n| The whole `audit` command | {time.perf_counter() - start:.1f} |\n"
            )

        order = np.random.default_rng(self.options.seeds[0]).permutation(len(labels)).tolist()
        counts = (0, 1000, 5000)
        run = {"step": 1, "target": 1, "least_labels": 30, "most_labels": 30}
        for count, result in zip(counts, self.simulate([{**run, "labelled": order[:n]} for n in counts]), strict=True):
            table += (
                f"| Longest of 30 refits and choices, with {count} labelled rows | {result['longest_wait']:.2f} |\n"
            )
        return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=["audit", "labelling", "map", "times"])
    parser.add_argument("data", type=Path, help="a folder that holds banking77/")
    parser.add_argument("output", type=Path, help="a folder in which the vectors are kept")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--threads", type=int, default=0, help="Trainyard's; the default is all cores")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(options)
    for what in options.what:
        print(getattr(benchmark, what)(), flush=True)


if __name__ == "__main__":
    main()
