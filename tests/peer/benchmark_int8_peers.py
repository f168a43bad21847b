"""The peers' half of benchmark_int8.py."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

BATCH_SIZE = 32
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
GRAPHS = {
    "ONNX Runtime, int8, sorted": "plain-int8.onnx",
    "ONNX Runtime, int8, sorted, fused": "fused-int8.onnx",
    "Our export in ONNX Runtime, fp32, sorted": "onnx/model.onnx",
    "Our export in ONNX Runtime, int8, sorted": "onnx-int8/model.onnx",
}


def without_pooling_block(folder: Path) -> Any:
    """An export holds its mean pooling as one more block, which the peers are spared."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    assert model.config.trainyard_pooling == "mean"
    del model.bert.encoder.layer[-1]
    return model


class MeanPooled(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = without_pooling_block(folder)

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        hidden = self.model.bert(input_ids, attention_mask, token_type_ids).last_hidden_state
        mean = (hidden * attention_mask[:, :, None]).sum(1, keepdim=True) / attention_mask.sum(1)[:, None, None]
        normed = (mean - mean.mean(-1, keepdim=True)) / mean.std(-1, correction=0, keepdim=True)
        return self.model.classifier(self.model.bert.pooler(normed))


def write_peer_graphs(work: Path) -> None:
    """As ONNX Runtime's guide does it: dynamic quantization, with and without its optimizer for transformers first."""
    model = MeanPooled(work / "whole").eval()
    model.model.set_attn_implementation("eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(work / "whole")
    sample = dict(tokenizer(["a text", "a text that is longer"], padding=True, return_tensors="pt"))
    axes = {name: {0: "rows", 1: "tokens"} for name in INPUTS}
    arguments = tuple(sample[name] for name in INPUTS)
    torch.onnx.export(model, arguments, work / "plain.onnx", input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    config = model.model.config
    fused = optimize_model(str(work / "plain.onnx"), "bert", config.num_attention_heads, config.hidden_size)
    fused.save_model_to_file(str(work / "fused.onnx"))
    print(fused.get_fused_operator_statistics())
    for name in ("plain", "fused"):
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(work / f"{name}.onnx", work / f"{name}-int8.onnx", per_channel=True, extra_options=options)


def predictors(job: dict[str, Any], work: Path) -> dict[str, Callable[[list[str]], list[int]]]:
    """Each goes from texts to the numbers of their labels."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(work / "whole")
    model = MeanPooled(work / "whole").eval()
    # Sorting by tokens gives the least padding, and counting them is left out of the peers' time.
    lengths = {text: len(tokenizer.tokenize(text)) for text in job["texts"]}

    def in_batches(texts: list[str], kind: str, run: Any, by_length: bool) -> list[int]:
        order = sorted(range(len(texts)), key=lambda row: lengths[texts[row]] if by_length else 0)
        answers: dict[int, int] = {}
        for first in range(0, len(texts), BATCH_SIZE):
            rows = order[first : first + BATCH_SIZE]
            inputs = tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors=kind)
            answers |= dict(zip(rows, run(dict(inputs)).argmax(-1).tolist(), strict=True))
        return [answers[row] for row in range(len(texts))]

    def with_torch(by_length: bool) -> Callable[[list[str]], list[int]]:
        return lambda texts: in_batches(texts, "pt", lambda inputs: model(**inputs), by_length)

    def with_graph(name: str) -> Callable[[list[str]], list[int]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = job["threads"]
        session = onnxruntime.InferenceSession(work / name, options)
        return lambda texts: in_batches(texts, "np", lambda inputs: session.run(None, inputs)[0], True)

    sides = {"transformers": with_torch(False), "transformers, sorted": with_torch(True)}
    return sides | {side: with_graph(name) for side, name in GRAPHS.items()}


def accuracies(job: dict[str, Any], work: Path) -> dict[str, float]:
    write_peer_graphs(work)
    ids = json.loads((work / "whole/config.json").read_text())["label2id"]
    truth = torch.tensor([ids[label] for label in job["labels"]])
    sides = predictors(job, work)
    del sides["transformers"]  # the order changes nothing but the time
    scores = {side: (torch.tensor(run(job["texts"])) == truth).double().mean().item() for side, run in sides.items()}
    return scores | {"transformers": scores["transformers, sorted"]}


def speeds(job: dict[str, Any], work: Path) -> dict[str, float]:
    """Rows a second, with the tokenizing."""
    figures = {}
    for side, run in predictors(job, work).items():
        run(job["timed"][:BATCH_SIZE])
        start = time.perf_counter()
        run(job["timed"])
        figures[side] = len(job["timed"]) / (time.perf_counter() - start)
    return figures


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    request = json.loads((folder / "job.json").read_text())
    torch.set_num_threads(request["threads"])
    with torch.no_grad():
        answer = {"prepare": accuracies, "time": speeds}[sys.argv[1]](request, folder)
    (folder / "answer.json").write_text(json.dumps(answer))
