"""The GPU benchmark's models and rows. Only their shapes matter, so they are made up and nothing is downloaded."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

LABELS = 77
WORDS = [f"w{number}" for number in range(2000)]  # each is one token
LORA_RANK = 16
ENCODERS = {
    "MiniLM": {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536},
    "bert-base": {"hidden_size": 768, "num_hidden_layers": 12, "intermediate_size": 3072},
}
SMOLLM2 = {
    "vocab_size": 49152,
    "hidden_size": 576,
    "num_hidden_layers": 30,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "intermediate_size": 1536,
    "tie_word_embeddings": True,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@dataclass(frozen=True)
class Workload:
    model: str
    texts: str  # short, long or chats
    target: float  # the least ratio to Trainer's speed
    memory_target: float | None = None  # the largest share of its memory

    @property
    def name(self) -> str:
        return f"{self.model}, {self.texts}"

    @property
    def batch_size(self) -> int:
        return 8 if self.texts == "chats" else 32

    def rows(self, count: int) -> list[dict[str, Any]]:
        """Short texts have about BANKING77's lengths, and chats WikiSQL's."""
        chance = random.Random(0)

        def text(words: float) -> str:
            return " ".join(chance.choices(WORDS, k=round(words)))

        if self.texts == "chats":
            turns = [(text(chance.uniform(50, 120)), text(chance.uniform(15, 50))) for _ in range(count)]
            return [
                {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": a}]} for q, a in turns
            ]
        short = self.texts == "short"
        lengths = [
            2 + min(60, chance.lognormvariate(2.3, 0.55)) if short else chance.uniform(256, 510) for _ in range(count)
        ]
        return [{"text": text(length), "label": f"label{row % LABELS}"} for row, length in enumerate(lengths)]

    def write(self, folder: Path, steps: int) -> None:
        """Writes model/, rows.jsonl and Trainyard's config.yaml."""
        rows = self.rows(steps * self.batch_size)
        (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        model: dict[str, Any] = {"base": "./model"}
        if self.texts == "chats":
            save_decoder(folder / "model")
            targets = ["query", "key", "value", "attention_output", "gate", "intermediate", "output"]
            model["lora"] = {"rank": LORA_RANK, "dropout": 0, "targets": targets}
        else:
            save_encoder(folder / "model", ENCODERS[self.model])
        config = {
            "data": {"train": "rows.jsonl", "valid_fraction": 0, "max_length": 512},
            "model": model,
            "train": {
                "recipe": "plain",
                "batch_size": self.batch_size,
                "epochs": 1,
                "shuffle": False,
                "precision": "bf16",
            },
            "optimizer": {"lr": 5e-5, "weight_decay": 0.01, "max_grad_norm": 1},
            "checkpoint": {"topk": 0},
        }
        (folder / "config.yaml").write_text(json.dumps(config))


WORKLOADS = [
    *(Workload(model, texts, target) for texts, target in (("short", 3), ("long", 1.3)) for model in ENCODERS),
    Workload("SmolLM2-135M with LoRA", "chats", 2, memory_target=0.5),
]


def save_encoder(folder: Path, sizes: dict[str, int]) -> None:
    transformers.BertModel(transformers.BertConfig(num_attention_heads=12, **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]) + "\n")
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)


def save_decoder(folder: Path) -> None:
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**SMOLLM2)).to(torch.bfloat16).save_pretrained(folder)
    learnt = tokenizers.ByteLevelBPETokenizer()
    corpus = [" ".join([*WORDS, "\nuser\nassistant"])]
    learnt.train_from_iterator(
        corpus, min_frequency=1, special_tokens=["<|im_start|>", "<|im_end|>"], show_progress=False
    )
    learnt.save(str(folder / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"),
        eos_token="<|im_end|>",
        pad_token="<|im_end|>",
        chat_template=CHAT_TEMPLATE,
    ).save_pretrained(folder)
