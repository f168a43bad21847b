"""Trains one of the GPU benchmark's workloads with Trainer in bf16, and writes the seconds of the steps after warm-up.

Usage: gpu_benchmark_peer.py FOLDER DEVICE WARM_STEPS
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from gpu_workloads import LABELS, LORA_RANK


class Stopwatch(transformers.TrainerCallback):
    """Waits for the GPU only at the two ends of the timed steps."""

    def __init__(self, warm_steps: int) -> None:
        self.warm_steps = warm_steps
        self.times: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step in (self.warm_steps, state.max_steps):
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            self.times.append(time.perf_counter())


def encoded_chat(tokenizer: Any, messages: list[dict[str, str]]) -> dict[str, Any]:
    prompt = tokenizer.apply_chat_template(messages[:1], add_generation_prompt=True, return_dict=True)["input_ids"]
    whole = tokenizer.apply_chat_template(messages, return_dict=True)["input_ids"]
    return {"input_ids": whole, "labels": [-100] * len(prompt) + whole[len(prompt) :]}


def main(folder: Path, device: str, warm_steps: int) -> None:
    config = json.loads((folder / "config.yaml").read_text())
    rows = [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "model")
    if "messages" in rows[0]:
        base = transformers.AutoModelForCausalLM.from_pretrained(folder / "model", dtype=torch.bfloat16)
        model = peft.get_peft_model(
            base, peft.LoraConfig(r=LORA_RANK, target_modules="all-linear", task_type="CAUSAL_LM")
        )
        dataset = [encoded_chat(tokenizer, row["messages"]) for row in rows]
        collator = transformers.DataCollatorForSeq2Seq(tokenizer)
    else:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder / "model", num_labels=LABELS)
        dataset = [{**tokenizer(row["text"]), "label": int(row["label"].removeprefix("label"))} for row in rows]
        collator = transformers.DataCollatorWithPadding(tokenizer)
    arguments = transformers.TrainingArguments(
        output_dir=str(folder / "peer"),
        num_train_epochs=1,
        per_device_train_batch_size=config["train"]["batch_size"],
        learning_rate=config["optimizer"]["lr"],
        weight_decay=config["optimizer"]["weight_decay"],
        optim="adamw_torch_fused",
        bf16=True,
        use_cpu=device == "cpu",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    stopwatch = Stopwatch(warm_steps)
    transformers.Trainer(model, arguments, collator, dataset, callbacks=[stopwatch]).train()
    (folder / "peer_seconds").write_text(str(stopwatch.times[-1] - stopwatch.times[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
