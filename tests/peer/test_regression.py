"""Regression against transformers, peft and SciPy."""

import csv
import json

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from models import ROWS, TEXTS, load, logits_of
from peft import PeftModel
from product import steps_of, trainyard
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from transformers import AutoTokenizer

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
STEPS, BATCH, RATE = 10, 4, 2e-5
PAIRS = [(ROWS[i]["message"], ROWS[i + 50]["message"], i * 7 % 11 / 2) for i in range(STEPS * BATCH)]


@pytest.fixture(scope="module")
def reranker():
    return snapshot_download(RERANKER, allow_patterns=["config.json", "model.safetensors", "tokenizer*", "vocab.txt"])


def write_config(folder, base, unit=1, **model):
    with (folder / "train.csv").open("w", newline="") as file:
        csv.writer(file).writerows((first, second, unit * score) for first, second, score in PAIRS)
    config = {
        "data": {"train": "train.csv", "valid_fraction": 0},
        "model": {"base": str(base), "dropout": 0, **model},
        "train": {"recipe": "plain", "epochs": 1, "batch_size": BATCH, "shuffle": False, "precision": "fp32"},
        "optimizer": {"lr": RATE, "weight_decay": 0},
        "schedule": {"type": "constant", "warmup_proportion": 0},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def scores_of(model, tmp_path):
    file = tmp_path / "pairs.jsonl"
    rows = zip(TEXTS, TEXTS[::-1], strict=True)
    file.write_text("".join(json.dumps({"query": first, "passage": second}) + "\n" for first, second in rows))
    return [row["score"] for row in trainyard("predict", model, "--data", file)]


def test_the_reranker_scores_as_in_transformers(reranker, tmp_path):
    assert scores_of(reranker, tmp_path) == pytest.approx(logits_of(load(reranker), reranker, TEXTS[::-1]), abs=1e-4)


def test_training_on_the_reranker_and_the_metrics(reranker, tmp_path):
    trainyard(write_config(tmp_path, reranker), "--output", tmp_path / "run")
    model, tokenizer = load(reranker), AutoTokenizer.from_pretrained(reranker)
    optimizer = torch.optim.AdamW(model.parameters(), lr=RATE, weight_decay=0)
    losses = []
    for step in range(STEPS):
        first, second, scores = map(list, zip(*PAIRS[step * BATCH : (step + 1) * BATCH], strict=True))
        loss = model(**tokenizer(first, second, padding=True, return_tensors="pt"), labels=torch.tensor(scores)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    assert [step["loss"] for step in steps_of(tmp_path / "run")] == pytest.approx(losses, rel=1e-3)

    data = ("--data", tmp_path / "train.csv")
    predicted = [row["score"] for row in trainyard("predict", tmp_path / "run", *data)]
    truth = [score for _, _, score in PAIRS]
    assert trainyard("evaluate", tmp_path / "run", *data)["metrics"] == pytest.approx(
        {
            "loss": np.mean(np.subtract(predicted, truth) ** 2),
            "spearman": spearmanr(predicted, truth).statistic,
            "pearson": pearsonr(predicted, truth).statistic,
            "mae": mean_absolute_error(truth, predicted),
            "rmse": root_mean_squared_error(truth, predicted),
        }
    )


def test_an_adapter_and_its_export_give_the_users_units(tmp_path):
    config = write_config(tmp_path, "scratch/tiny", unit=1001, lora={"rank": 2})
    trainyard(config, "--output", tmp_path / "run", "--set", "optimizer.lr=1e-2")
    adapter = tmp_path / "run/checkpoints/last"
    ours = scores_of(adapter, tmp_path)
    assert np.mean(ours) > 500
    in_peft = PeftModel.from_pretrained(load(tmp_path / "run/base"), adapter).eval()
    assert ours == pytest.approx(logits_of(in_peft, adapter, TEXTS[::-1]), rel=1e-4)

    trainyard("export", adapter, "--output", tmp_path / "export")
    exported = load(tmp_path / "export")
    assert exported.config.problem_type == "regression"
    assert ours == pytest.approx(logits_of(exported, tmp_path / "export", TEXTS[::-1]), rel=1e-4)
