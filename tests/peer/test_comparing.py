"""compare against SciPy's paired bootstrap, with scikit-learn's and SciPy's metrics."""

import csv
import json

import numpy as np
import pytest
from product import trainyard
from scipy.stats import bootstrap, pearsonr, spearmanr
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, root_mean_squared_error

LABELS = ["bus", "ferry", "tram"]
CLUES = [["road", "wheels", "stop"], ["water", "deck", "pier"], ["rails", "wire", "bell"]]


def write_rows(file, count, answer_of, seed):
    """Each word is a clue to the row's kind only more often than not, so that models differ and none is perfect."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        kind = number % 3
        kinds = [kind if random.random() < 0.5 else random.integers(3) for _ in range(4)]
        words = [random.choice(CLUES[each]) for each in kinds]
        rows.append((f"{' '.join(words)} {seed} {number}", answer_of(kind, random)))
    with file.open("w", newline="") as output:
        csv.writer(output).writerows([("text", "label"), *rows])
    return np.array([answer for _, answer in rows])


def compare_two_runs(folder, task, answer_of, key):
    write_rows(folder / "train.csv", 120, answer_of, 1)
    truth = write_rows(folder / "test.csv", 300, answer_of, 2)
    config = {
        "task": task,
        "data": {"train": "train.csv", "test": "test.csv"},
        "model": {"base": "scratch/tiny"},
        "train": {"batch_size": 8, "threads": 1},
        "optimizer": {"lr": 1e-3},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    runs = [folder / "short", folder / "long"]
    for run, epochs in zip(runs, (2, 6), strict=True):
        trainyard(folder / "config.yaml", "--set", f"train.epochs={epochs}", "--output", run)
    answers = [np.array([row[key] for row in trainyard("predict", run, "--data", folder / "test.csv")]) for run in runs]
    return trainyard("compare", *runs), truth, *answers


def check_scores(result, metrics, truth, first, second):
    assert {score["metric"] for score in result["scores"]} == set(metrics)
    for score in result["scores"]:
        metric = metrics[score["metric"]]
        expected = bootstrap(
            (truth, first, second),
            lambda true, one, other, metric=metric: metric(true, other) - metric(true, one),
            paired=True,
            vectorized=False,
            method="percentile",
            n_resamples=1500,
            rng=0,
        ).confidence_interval
        assert [score["first"], score["second"]] == pytest.approx(
            [metric(truth, first), metric(truth, second)], abs=1e-5
        )
        assert expected.high > expected.low
        # An end from 1,500 draws is itself uncertain by about 2% of the width.
        assert score["interval"] == pytest.approx(list(expected), abs=0.07 * (expected.high - expected.low))


def test_classification(tmp_path):
    result, *columns = compare_two_runs(tmp_path, "single_label", lambda kind, _: LABELS[kind], "label")
    truth, first, second = (np.searchsorted(LABELS, column) for column in columns)
    metrics = {"accuracy": accuracy_score, "f1_macro": lambda true, given: f1_score(true, given, average="macro")}
    check_scores(result, metrics, truth, first, second)
    assert result["split"] == "test"
    assert sorted(row["line"] - 2 for row in result["changed_rows"]) == list(np.flatnonzero(first != second))
    assert result["better"] == np.sum((second == truth) & (first != truth))
    assert result["worse"] == np.sum((second != truth) & (first == truth))


def test_regression(tmp_path):
    result, *columns = compare_two_runs(tmp_path, "regression", lambda kind, random: kind + random.random(), "score")
    metrics = {
        "spearman": lambda true, given: spearmanr(true, given).statistic,
        "pearson": lambda true, given: pearsonr(true, given).statistic,
        "mae": mean_absolute_error,
        "rmse": root_mean_squared_error,
    }
    check_scores(result, metrics, *columns)
