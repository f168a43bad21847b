"""A few steps of each encoder task, on a small random model of any family."""

import json
from pathlib import Path
from typing import Any

import torch
from models import FAMILIES, ROWS, shrink
from product import trainyard
from transformers import AutoConfig, AutoModel, AutoTokenizer

MESSAGES = [row["message"] for row in ROWS[:48]]
TOPICS = [row["topic"] for row in ROWS[:48]]
# Markdown, YAML and Python each treat some of these characters specially.
ODD_LABELS = ['say "hi" \\ <b>|', "```{labels} é_*"]


def tagged(text: str) -> dict[str, Any]:
    words = text.split()
    tags = ["B-long" if len(word) > 3 else "B-my" if word == "my" else "O" for word in words]
    tags = ["I-my" if i > 0 and tags[i - 1] == "B-my" else tag for i, tag in enumerate(tags)]
    return {"tokens": words, "ner_tags": tags}


# Each kind's task and rows.
KINDS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "single": ("single_label", [{"text": text, "label": topic} for text, topic in zip(MESSAGES, TOPICS, strict=True)]),
    "two": ("single_label", [{"text": text, "label": ODD_LABELS[len(text) % 2]} for text in MESSAGES]),
    "multi": ("multi_label", [{"text": text, "labels": [c for c in "bky" if c in text]} for text in MESSAGES]),
    "pairs": (
        "regression",
        [{"text": text, "text_pair": MESSAGES[i - 1], "score": 10.5 * len(text)} for i, text in enumerate(MESSAGES)],
    ),
    "entities": ("entities", [tagged(text) for text in MESSAGES]),
    "embedding": ("embedding", [{"anchor": text, "positive": MESSAGES[i - 1]} for i, text in enumerate(MESSAGES)]),
    "generation": ("generation", [{"src": text, "tgt": " ".join(text.split()[:3])} for text in MESSAGES]),
}


def save_small_encoder(family: str, folder: Path) -> Path:
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(FAMILIES[family])
    if family == "ernie":
        config = AutoConfig.for_model("ernie", use_task_id=True, hidden_act="relu", type_vocab_size=4)
    model = AutoModel.from_config(shrink(config, 32, 48))
    for parameter in model.parameters():  # so that no bias is 0 and no gain 1
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(FAMILIES[family]).save_pretrained(folder)
    return folder


def tune(kind: str, base: Path | str, folder: Path, *settings: str) -> Path:
    """Returns the run."""
    task, rows = KINDS[kind]
    folder.mkdir(exist_ok=True)
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    config = {
        "task": task,
        "data": {"train": "rows.jsonl", "valid_fraction": 0.25},
        "model": {"base": str(base)},
        "train": {"recipe": "plain", "epochs": 1, "batch_size": 6, "threads": 1},
        "optimizer": {"lr": 3e-3},
        "checkpoint": {"last": False},
    }
    if kind == "entities":  # or it would find none
        settings = ("train.epochs=8", "optimizer.lr=1e-2", *settings)
    if kind == "generation":
        config["generation"] = {"max_new_tokens": 4}
    (folder / "config.yaml").write_text(json.dumps(config))
    trainyard(folder / "config.yaml", "--output", folder / "run", *[f"--set={setting}" for setting in settings])
    return folder / "run"
