"""The peer's half of benchmark.py: Trainer as its docs set it up, padding each batch to its longest row."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)


class Stopwatch(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(time.perf_counter())


class InOrderTrainer(Trainer):
    def _get_train_sampler(self, *_: Any) -> Any:
        return torch.utils.data.SequentialSampler(self.train_dataset)


def main(work: Path) -> None:
    job = json.loads((work / "job.json").read_text())
    settings = {key: value.strip('"') for key, value in job["settings"].items()}
    torch.set_num_threads(int(settings["train.threads"]))

    def labels_of(row: dict[str, list[int]]) -> int | list[float]:
        if settings["task"] == "single_label":
            return row["labels"][0]
        return [float(label in row["labels"]) for label in range(job["labels"])]

    arguments = TrainingArguments(
        output_dir=str(work / "peer"),
        max_steps=int(settings["train.max_steps"]),
        per_device_train_batch_size=int(settings["train.batch_size"]),
        learning_rate=float(settings["optimizer.lr"]),
        weight_decay=float(settings["optimizer.weight_decay"]),
        warmup_steps=float(settings["schedule.warmup_proportion"]),
        use_cpu=True,
        report_to="none",
    )
    stopwatch = Stopwatch()
    InOrderTrainer(
        model=AutoModelForSequenceClassification.from_pretrained(settings["model.base"], num_labels=job["labels"]),
        args=arguments,
        train_dataset=[{"input_ids": row["ids"], "labels": labels_of(row)} for row in job["rows"]],
        data_collator=DataCollatorWithPadding(AutoTokenizer.from_pretrained(settings["model.base"])),
        callbacks=[stopwatch],
    ).train()
    (work / "times.json").write_text(json.dumps(stopwatch.times))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
