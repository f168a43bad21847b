"""Our GGUF files in llama.cpp, beside our own answers, transformers and llama-quantize."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from gguf import GGUFReader, dequantize
from gguf_models import VARIANTS, save_variant
from llama_server import llama_server
from models import AWKWARD, ROWS
from product import trainyard
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.modeling_gguf_pytorch_utils import load_gguf_checkpoint

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_TOKENS = 16
SYSTEM = "It's {{ you }} {% raw %}, \"Škoda\" \\n.\nSay 12345 %} '''"
ANSWERS = dict(zip([row["message"] for row in ROWS], ["yes", "no, thanks", "café 12", "ask\nagain"], strict=False))
# llama.cpp would take the one with </s> for a special token.
TEXTS = [text for text in AWKWARD if text and "</s>" not in text] + ["12345  678 x1\n\n\n  I'M here.\r\n"]


def asking(text, system=None):
    return ([{"role": "system", "content": system}] if system else []) + [{"role": "user", "content": text}]


def train(folder, base, rows, data, steps=60, rate=1e-2):
    (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows * steps))
    config = {
        "task": "chat",
        "data": {"train": "train.jsonl", "valid_fraction": 0, **data},
        "model": {"base": str(base), "dropout": 0, "lora": {"enabled": True, "rank": 16}},
        "generation": {"max_new_tokens": MOST_TOKENS},
        "train": {"recipe": "plain", "epochs": 1, "batch_size": len(rows), "precision": "fp32", "threads": 1},
        "optimizer": {"lr": rate},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    trainyard(folder / "config.yaml", "--output", folder / "run")
    return folder / "run"


def export(model, file, *options):
    trainyard("export", model, "--output", file, *options)
    return file


def our_answers(model, questions):
    """Each with why it ended, in the words of OpenAI's API."""
    rows = trainyard("predict", model, *(word for question in questions for word in ("--text", question)))
    return [(row["output"], "length" if "stopped_by" in row else "stop") for row in rows]


@pytest.mark.parametrize("name", VARIANTS)
def test_a_tuned_model_answers_in_llama_cpp_as_it_does_here(name, tmp_path):
    rows = [{"prompt": question, "completion": answer} for question, answer in ANSWERS.items()]
    run = train(tmp_path, save_variant(name, tmp_path / "base"), rows, {"system": SYSTEM})
    ours = our_answers(run, ANSWERS)
    assert ours == [(answer, "stop") for answer in ANSWERS.values()]

    merged = export(run, tmp_path / "merged")
    model, tokenizer = AutoModelForCausalLM.from_pretrained(merged), AutoTokenizer.from_pretrained(merged)

    def prompt_ids(messages):
        return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]

    with llama_server(export(run, tmp_path / "model.gguf")) as server:
        assert [server.answer(asking(question), MOST_TOKENS) for question in ANSWERS] == ours
        for text in TEXTS:
            assert server.prompt_ids(asking(text)) == prompt_ids(asking(text, SYSTEM))
        turns = [*asking("One", "My own"), {"role": "assistant", "content": "Two"}, *asking(ROWS[9]["message"])]
        assert server.prompt_ids(turns) == prompt_ids(turns)

        # A wrong rotation or a missing bias shows here, even where the likeliest token stays the same.
        for ids in (prompt_ids(turns), prompt_ids(turns)[:-9]):
            theirs = server.likeliest_next(ids)
            expected = model(torch.tensor([ids])).logits[0, -1].log_softmax(-1)[list(theirs)].tolist()
            assert len(theirs) == 10 and list(theirs.values()) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("name", ["llama2", "gpt2"])
def test_a_model_of_plain_text_continues_it(name, tmp_path):
    texts = {"Roses": " are red", "Violets are": " blue, they say"}
    rows = [{"text": start + rest} for start, rest in texts.items()]
    run = train(tmp_path, save_variant(name, tmp_path / "base"), rows, {"plain_text": True})
    ours = our_answers(run, texts)
    assert ours == [(rest, "stop") for rest in texts.values()]
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "base")
    with llama_server(export(run, tmp_path / "model.gguf")) as server:
        for start, answer in zip(texts, ours, strict=True):
            assert server.prompt_ids(asking(start)) == server.ids(start) == tokenizer(start)["input_ids"]
            assert server.answer(asking(start), MOST_TOKENS) == answer


def test_the_printed_command_decodes_greedily(tmp_path):
    written = trainyard("export", save_variant("qwen2", tmp_path / "base"), "--output", tmp_path / "it's mine.gguf")
    command = [*shlex.split(written["command"]), "--offline", "--single-turn", "--prompt", "Hello", "--threads", "1"]
    # A random model may write bytes that are no text, at which llama-cli aborts.
    command += ["--predict", "32", "--grammar", "root ::= [a-z]{30}"]

    def answer(seed, *flags):
        done = subprocess.run([*command, "--seed", seed, *flags], input=b"", capture_output=True, check=True)
        return re.search(rb"[a-z]{30}", done.stdout)[0]

    assert answer("1") == answer("2") != answer("2", "--temp", "0.8")


def test_smollm2_answers_in_llama_cpp_as_it_does_here(tmp_path):
    rows = [{"prompt": "What is the capital of Peru?", "completion": "Lima."}]
    run = train(tmp_path, SMOLLM, rows, {}, steps=2, rate=1e-4)
    questions = ["What is the capital of France?", "Count from 1 to 100."]
    ours = our_answers(run, questions)
    assert [end for _, end in ours] == ["stop", "length"]
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    with llama_server(export(run, tmp_path / "model.gguf")) as server:
        assert [server.answer(asking(question), MOST_TOKENS) for question in questions] == ours
        for messages in map(asking, TEXTS):
            expected = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
            assert server.prompt_ids(messages) == expected


def tensors_in(file):
    return {
        each.name: (each.tensor_type.name, dequantize(each.data, each.tensor_type)) for each in GGUFReader(file).tensors
    }


# Rows of 288 fit no block of 256, and rows of 48 none at all.
@pytest.mark.parametrize(
    ("name", "inner", "precision", "types"),
    [
        ("llama3", 288, "q8_0", {"Q8_0"}),
        ("llama3", 288, "q4_k_m", {"Q4_K", "Q6_K", "Q5_0", "Q8_0"}),
        ("qwen2", 48, "q4_k_m", {"Q4_K", "Q6_K", "F16"}),
        ("gpt2", 256, "q4_k_m", {"Q4_K", "Q6_K"}),
    ],
)
def test_quantized_tensors_are_as_good_as_those_of_llama_quantize(name, inner, precision, types, tmp_path):
    base = save_variant(name, tmp_path / "base", width=256, layers=8, inner=inner)
    half = export(base, tmp_path / "f16.gguf")
    quantized = export(base, tmp_path / "ours.gguf", "--quantize", precision)
    subprocess.run(["llama-quantize", half, tmp_path / "theirs.gguf", precision, "1"], check=True, capture_output=True)
    exact, ours, theirs = tensors_in(half), tensors_in(quantized), tensors_in(tmp_path / "theirs.gguf")

    assert {key: kind for key, (kind, _) in ours.items()} == {key: kind for key, (kind, _) in theirs.items()}
    assert {kind for kind, _ in ours.values()} == types | {"F32"}
    for key, (_, values) in exact.items():
        assert np.linalg.norm(ours[key][1] - values) <= 1.02 * np.linalg.norm(theirs[key][1] - values), key
    with llama_server(quantized) as server:
        assert server.post("/completion", prompt="Hello", n_predict=2, ignore_eos=True)["tokens_predicted"] == 2


@pytest.mark.parametrize(("name", "inner"), [("llama3", 288), ("gpt2", 256)])
def test_the_reported_score_is_that_of_the_weights_in_the_file(name, inner, tmp_path):
    """The reference has the weights as gguf-py decodes them, put in place by transformers' own reader."""
    base = save_variant(name, tmp_path / "base", width=256, layers=8, inner=inner)
    data = tmp_path / "rows.jsonl"
    data.write_text("".join(json.dumps({"prompt": key, "completion": each}) + "\n" for key, each in ANSWERS.items()))
    flags = ["--data", data, "--set", "generation.max_new_tokens=1", "--set", "train.precision=fp32"]
    report = trainyard("export", base, "--output", tmp_path / "m.gguf", "--quantize", "q4_k_m", *flags)

    model = AutoModelForCausalLM.from_pretrained(base, dtype="float32")
    checkpoint = load_gguf_checkpoint(tmp_path / "m.gguf", return_tensors=True, model_to_load=model)
    assert set(model.load_state_dict(checkpoint["tensors"], strict=False).missing_keys) <= {"lm_head.weight"}
    model.save_pretrained(shutil.copytree(base, tmp_path / "rounded"))
    before, after = [
        trainyard("evaluate", each, *flags)["metrics"]["perplexity"] for each in (base, tmp_path / "rounded")
    ]
    score = report["quantized"]
    assert (score["metric"], score["rows"], score["split"]) == ("perplexity", len(ANSWERS), "data")
    assert score["before"] == pytest.approx(before, rel=1e-5)
    assert score["after"] == pytest.approx(after, abs=abs(after - before) / 10)
    assert f"and {score['after']:.4f} in q4" in Path(report["card"]).read_text()
