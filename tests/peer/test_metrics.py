"""Every metric beside scikit-learn, on seeded random scores."""

import numpy as np
import pytest
from product import probe
from scipy.special import expit, softmax
from sklearn import metrics as sk

ROWS = 150


def ours(logits, truth, multi_label, threshold):
    flat = {"logits": logits.ravel().tolist(), "truth": truth.ravel().tolist()}
    return probe("metrics", labels=truth.shape[1], multi_label=multi_label, threshold=threshold, top_k=2, **flat)


def averages(truth, decided, kinds):
    expected = {}
    for kind in kinds:
        scores = sk.precision_recall_fscore_support(truth, decided, average=kind, zero_division=0)
        expected |= {
            f"{name}_{kind}": value for name, value in zip(("precision", "recall", "f1"), scores[:3], strict=True)
        }
    return expected


def areas(truth, probabilities):
    names = {"auc": "macro", "auc_micro": "micro", "auc_weighted": "weighted"}
    return {name: sk.roc_auc_score(truth, probabilities, average=kind) for name, kind in names.items()}


def calibration_error(confidence, right):
    bins = np.digitize(confidence, np.linspace(0, 1, 16)[1:-1], right=True)
    return sum(np.mean(bins == i) * abs(confidence[bins == i].mean() - right[bins == i].mean()) for i in set(bins))


def check_labels(answer, truth, decided, probabilities):
    columns = dict(
        zip(
            ("precision", "recall", "f1", "support"),
            sk.precision_recall_fscore_support(truth, decided, zero_division=0),
            strict=True,
        )
    )
    columns["auc"] = sk.roc_auc_score(truth, probabilities, average=None)
    for name, expected in columns.items():
        assert [label[name] for label in answer["labels"]] == pytest.approx(list(expected))


@pytest.mark.parametrize(("classes", "threshold"), [(2, 0.5), (2, 0.3), (3, 0.5), (11, 0.5)])
def test_single_label(classes, threshold):
    random = np.random.default_rng(classes)
    labels = np.concatenate([np.arange(classes), random.integers(classes, size=ROWS) // 2])
    truth = np.eye(classes, dtype=int)[labels]
    logits = (truth + random.normal(size=truth.shape)).astype(np.float32).astype(float)
    probabilities = softmax(logits, axis=1)
    decided = (probabilities[:, 1] > threshold).astype(int) if classes == 2 else logits.argmax(axis=1)
    expected = {
        "loss": sk.log_loss(labels, probabilities),
        "accuracy": sk.accuracy_score(labels, decided),
        "mcc": sk.matthews_corrcoef(labels, decided),
        "ece": calibration_error(probabilities.max(axis=1), logits.argmax(axis=1) == labels),
        **averages(labels, decided, ["macro", "micro", "weighted"] + ["binary"] * (classes == 2)),
        **areas(truth, probabilities),
    }
    if classes > 2:
        expected["accuracy_top2"] = sk.top_k_accuracy_score(labels, logits, k=2)
    answer = ours(logits, truth, False, threshold)
    assert answer["metrics"] == pytest.approx(expected)
    assert answer["batch"] == pytest.approx({"accuracy": expected["accuracy"]})
    assert answer["confusion"] == sk.confusion_matrix(labels, decided).tolist()
    check_labels(answer, truth, np.eye(classes, dtype=int)[decided], probabilities)


@pytest.mark.parametrize(("labels", "threshold"), [(3, 0.5), (9, 0.25)])
def test_multi_label(labels, threshold):
    random = np.random.default_rng(labels)
    truth = (random.random((ROWS, labels)) < np.linspace(0.05, 0.5, labels)).astype(int)
    logits = np.round(4 * (truth - 1 + random.normal(size=truth.shape))) / 4  # coarse, so that there are ties
    probabilities = expit(logits)
    decided = (probabilities > threshold).astype(int)
    mixed = (truth.min(axis=1) == 0) & (truth.max(axis=1) == 1)
    expected = {
        "loss": sk.log_loss(truth.ravel(), probabilities.ravel()),
        "accuracy": 1 - sk.hamming_loss(truth, decided),
        "exact_match": sk.accuracy_score(truth, decided),
        "mcc": sk.matthews_corrcoef(truth.ravel(), decided.ravel()),
        "ece": calibration_error(probabilities.ravel(), truth.ravel()),
        "f1_samples": sk.f1_score(truth, decided, average="samples", zero_division=0),
        "auc_samples": sk.roc_auc_score(truth[mixed], probabilities[mixed], average="samples"),
        **averages(truth, decided, ["macro", "micro", "weighted"]),
        **areas(truth, probabilities),
    }
    answer = ours(logits, truth, True, threshold)
    assert answer["metrics"] == pytest.approx(expected)
    assert answer["batch"] == pytest.approx({name: expected[name] for name in ("accuracy", "f1_micro")})
    check_labels(answer, truth, decided, probabilities)
    for kind in ("micro", "macro"):
        scores = [sk.f1_score(truth, probabilities > t / 100, average=kind, zero_division=0) for t in range(100)]
        assert answer["search"][kind] == np.argmax(scores) / 100
