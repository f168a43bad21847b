"""The peers' half of benchmark_recipe.py. Each trains on BANKING77, and says when it ended and how well it scores."""

import csv
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

Job = dict[str, Any]
Answer = dict[str, float]
BATCH_SIZE = 32


@dataclass
class Split:
    texts: list[str]
    labels: list[int]

    def accuracy(self, predicted: Any) -> float:
        return sum(int(guess) == label for guess, label in zip(predicted, self.labels, strict=True)) / len(self.labels)


def read_splits(job: Job) -> tuple[Split, Split]:
    tables = []
    for name in ("train", "test"):
        with Path(job[name]).open(newline="", encoding="utf-8") as file:
            tables.append(list(csv.DictReader(file)))
    names = sorted({row["category"] for row in tables[0]})
    train, test = (
        Split([row["text"] for row in rows], [names.index(row["category"]) for row in rows]) for rows in tables
    )
    return train, test


def outputs_by_length(texts: list[str], tokenizer: Any, forward: Any) -> Any:
    """Batches texts of like length, as sentence-transformers does, so that little is padded."""
    order = torch.tensor([len(ids) for ids in tokenizer(texts)["input_ids"]]).argsort()
    with torch.inference_mode():
        outputs = [
            forward(tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt"))
            for rows in order.split(BATCH_SIZE)
        ]
    return torch.cat(outputs)[order.argsort()]


def logistic_regression(job: Job, _: Path) -> Answer:
    """The quickest thing to do instead: scikit-learn on the frozen model's normalised mean vectors."""
    from sklearn.linear_model import LogisticRegression

    train, test = read_splits(job)
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["model"])
    model = transformers.AutoModel.from_pretrained(job["model"]).eval()

    def embed(batch: Any) -> Any:
        summed = (model(**batch).last_hidden_state * batch["attention_mask"].unsqueeze(-1)).sum(1)
        return torch.nn.functional.normalize(summed)

    head = LogisticRegression(C=10, max_iter=1000).fit(outputs_by_length(train.texts, tokenizer, embed), train.labels)
    trained = time.time()
    return {
        "trained": trained,
        "accuracy": test.accuracy(head.predict(outputs_by_length(test.texts, tokenizer, embed))),
    }


class StopAtAccuracy(transformers.TrainerCallback):
    """Scores the test rows after each epoch, with the clock stopped."""

    def __init__(self, test: Split, tokenizer: Any, target: float) -> None:
        self.test = test
        self.tokenizer = tokenizer
        self.target = target
        self.seconds_scoring = 0.0
        self.answer: Answer = {}

    def on_epoch_end(self, _arguments: Any, _state: Any, control: Any, model: Any, **_: Any) -> None:
        paused = time.time()
        model.eval()
        logits = outputs_by_length(self.test.texts, self.tokenizer, lambda batch: model(**batch).logits)
        self.answer = {"trained": paused - self.seconds_scoring, "accuracy": self.test.accuracy(logits.argmax(1))}
        control.should_training_stop = self.answer["accuracy"] >= self.target
        self.seconds_scoring += time.time() - paused


def trainer(job: Job, work: Path) -> Answer:
    train, test = read_splits(job)
    transformers.set_seed(job["seed"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["model"])
    classes = len(set(train.labels))
    arguments = transformers.TrainingArguments(
        output_dir=str(work / "peer"),
        num_train_epochs=job["epochs"],
        per_device_train_batch_size=BATCH_SIZE,
        learning_rate=job["rate"],
        warmup_steps=0.1,
        seed=job["seed"],
        save_strategy="no",
        use_cpu=True,
        report_to="none",
    )
    encoded = zip(tokenizer(train.texts, truncation=True)["input_ids"], train.labels, strict=True)
    scorer = StopAtAccuracy(test, tokenizer, job["stop_at"])
    transformers.Trainer(
        model=transformers.AutoModelForSequenceClassification.from_pretrained(job["model"], num_labels=classes),
        args=arguments,
        train_dataset=[{"input_ids": ids, "labels": label} for ids, label in encoded],
        data_collator=transformers.DataCollatorWithPadding(tokenizer),
        callbacks=[scorer],
    ).train()
    return scorer.answer


def setfit(job: Job, work: Path) -> Answer:
    import datasets
    from setfit import SetFitModel, Trainer, TrainingArguments

    train, test = read_splits(job)
    model = SetFitModel.from_pretrained(job["model"])
    arguments = TrainingArguments(
        output_dir=str(work / "peer"),
        num_iterations=job["iterations"],
        seed=job["seed"],
        save_strategy="no",
        report_to="none",
    )
    rows = datasets.Dataset.from_dict({"text": train.texts, "label": train.labels})
    Trainer(model=model, args=arguments, train_dataset=rows).train()
    trained = time.time()
    return {"trained": trained, "accuracy": test.accuracy(model.predict(test.texts))}


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    request = json.loads((folder / "job.json").read_text())
    torch.set_num_threads(request["threads"])
    peers = {"logistic_regression": logistic_regression, "trainer": trainer, "setfit": setfit}
    (folder / "answer.json").write_text(json.dumps(peers[sys.argv[1]](request, folder)))
