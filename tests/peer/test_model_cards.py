"""The snippets of model cards run as written and answer as Trainyard does, and the hub's own parser reads the cards.

test_onnx.py runs those of ONNX exports.
"""

import json
import subprocess
from pathlib import Path

import pytest
import torch
from cards import answers_of, approximately, code_in, run_snippet
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from models import MINILM, PRETRAINED_DECODERS
from product import trainyard
from server import serving
from tuned_models import KINDS, MESSAGES, ODD_LABELS, save_small_encoder, tune

SOME_TEXTS = [*MESSAGES[:4], "Škoda, in Paris: it's my parcel!"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = save_small_encoder("roberta", tmp_path_factory.mktemp("base"))
    (folder / "README.md").write_text("---\nlanguage: en\nlicense: other\nlicense_name: 'our: own'\n---\nlicense: no\n")
    return folder


def export(run, folder, *flags):
    trainyard("export", run, "--output", folder, *flags)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_the_snippets_of_an_encoder(encoder, kind, tmp_path):
    run = tune(kind, encoder, tmp_path, "model.lora.rank=2", *["model.pooling=mean"] * (kind == "multi"))
    flags = ["--set", "metrics.threshold=0.42"] * (kind in ("two", "multi"))
    pairs = [SOME_TEXTS[::-1]] * (kind == "pairs")
    expected = answers_of(run, SOME_TEXTS, *flags, *[f"--text-pair={text}" for each in pairs for text in each])
    for form in ("transformers", "peft"):
        predict = run_snippet(export(run, tmp_path / form, "--format", form, *flags))
        assert predict(SOME_TEXTS, *pairs) == approximately(expected)


@pytest.mark.parametrize("family", ["distilbert", "mpnet", "modernbert"])
@pytest.mark.parametrize("setting", ["generation.continuous_position=false", "model.freeze_embeddings=true"])
def test_the_snippets_of_a_generator_with_added_token_types(family, setting, tmp_path):
    base = save_small_encoder(family, tmp_path / "base")
    if "freeze" in setting:  # the adapter then has no types of its own
        base = export(tune("generation", base, tmp_path / "first"), tmp_path / "generator")
    run = tune("generation", base, tmp_path, "model.lora.rank=2", "generation.max_new_tokens=12", setting)
    source, target = "my parcel has not come, and it is late again", "sorry about that"
    (tmp_path / "one.tsv").write_text(f"src\ttgt\n{source}\t{target}\n")
    expected = trainyard("evaluate", run, "--data", tmp_path / "one.tsv")["metrics"]["loss"]
    for form in ("transformers", "peft"):
        predict = run_snippet(export(run, tmp_path / form, "--format", form))
        assert loss_of_target(predict, source, target) == pytest.approx(expected, abs=1e-4)


def loss_of_target(predict, source, target):
    """Makes the snippet write the target, and scores its logits. The greedy tokens alone would hide a small error."""
    names, logits = predict.__globals__, []
    wanted = names["tokenizer"](target).input_ids[1:]
    model, next_token = names["model"], names["next_token"]
    model.register_forward_hook(lambda module, inputs, output: logits.append(output.logits[0, -1]))
    names["next_token"] = lambda *inputs: (next_token(*inputs), wanted[len(logits) - 1])[1]
    predict([source])
    return torch.nn.functional.cross_entropy(torch.stack(logits), torch.tensor(wanted)).item()


@pytest.mark.parametrize("kind", ["single", "two", "multi", "entities"])
def test_an_export_keeps_the_least_confidence(encoder, kind, tmp_path):
    run = tune(kind, encoder, tmp_path, "model.lora.rank=2")
    confidences = sorted(row["confidence"] for row in answers_of(run, SOME_TEXTS, "--min-confidence=1"))
    least = (confidences[1] + confidences[2]) / 2
    expected = answers_of(run, SOME_TEXTS, f"--min-confidence={least}")
    assert sum(row["unsure"] for row in expected) == 2
    for form in ("transformers", "peft", "onnx"):
        folder = export(run, tmp_path / form, "--format", form, f"--min-confidence={least}")
        predict = run_snippet(folder)
        assert predict(SOME_TEXTS) == approximately(expected)
        assert f"The least confidence is {least}." in (folder / "README.md").read_text()
    if kind != "entities":
        inputs = predict.__globals__["tokenizer"](SOME_TEXTS, padding=True, return_tensors="np")
        outputs = predict.__globals__["session"].run(["confidence", "unsure"], dict(inputs))
        assert [each.tolist() for each in outputs] == approximately(
            [[row[key] for row in expected] for key in ("confidence", "unsure")]
        )

    whole = tmp_path / "transformers"
    assert answers_of(whole, SOME_TEXTS) == approximately(expected)
    with serving(whole) as server:
        served = server.call("/predict", {"inputs": SOME_TEXTS})
    assert [row["unsure"] for row in served] == [row["unsure"] for row in expected]
    assert "unsure" not in answers_of(export(whole, tmp_path / "again", "--min-confidence=0"), SOME_TEXTS)[0]


def test_the_snippets_of_a_chat_model(tmp_path):
    rows = [{"prompt": text, "completion": "Noted."} for text in MESSAGES[:4]]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = ["task=chat", f"model.base={PRETRAINED_DECODERS['smollm2']}", "data.valid_fraction=0"]
    settings += ["train={recipe: plain, max_steps: 1}", "generation.max_new_tokens=8", "data.system='Say \"{text}\".'"]
    run = tmp_path / "run"
    trainyard(tmp_path / "rows.jsonl", "--output", run, *[f"--set={each}" for each in settings])
    expected = answers_of(run, SOME_TEXTS[:2])
    for form in ("transformers", "peft"):
        assert run_snippet(export(run, tmp_path / form, "--format", form))(SOME_TEXTS[:2]) == expected

    card = trainyard("export", run, "--output", tmp_path / "it's.gguf")["card"]
    assert ModelCard.load(card).data.license == "apache-2.0"
    command = code_in(Path(card), "sh").strip() + ' --single-turn --n-predict 8 --threads 1 --prompt "$0"'
    done = subprocess.run(
        ["sh", "-c", command, SOME_TEXTS[0]], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert expected[0]["output"].split()[0] in done.stdout.split(SOME_TEXTS[0])[-1], done.stderr[-2000:]


def table_cells(card):
    """What a reader sees in each row of each table."""
    rows = []
    for token in MarkdownIt().enable("table").parse(card.text):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and token.level > 2:
            rows[-1].append("".join(part.content for part in token.children if part.type == "text"))
    return rows


def test_what_a_card_says(encoder, tmp_path):
    run = tune("two", encoder, tmp_path, f"data.test={tmp_path / 'rows.jsonl'}")
    card = ModelCard.load(export(run, tmp_path / "model", "--set", "metrics.threshold=0.8") / "README.md")
    assert (card.data.license, card.data.license_name, card.data.base_model) == ("other", "our: own", None)
    assert card.data.pipeline_tag == "text-classification"
    assert "threshold of 0.8" in card.text
    assert "before a change to metrics.threshold" in card.text
    again = ModelCard.load(export(tmp_path / "model", tmp_path / "again") / "README.md")
    assert again.content == card.content.replace("# model", "# again")
    assert str(tmp_path.parent) not in card.content
    assert not any(text in card.content for text in MESSAGES)

    rows = table_cells(card)
    scores = [trainyard("evaluate", run, "--split", split) for split in ("valid", "test")]
    assert ["accuracy", *[f"{each['metrics']['accuracy']:.4f}" for each in scores]] in rows
    assert ["Validation rows", str(scores[0]["rows"])] in rows
    assert ["Training rows", str(len(MESSAGES) - scores[0]["rows"])] in rows
    assert all([label, str(number)] in rows for number, label in enumerate(sorted(ODD_LABELS)))


def test_the_card_of_a_fitted_head_has_its_data(encoder, tmp_path):
    run = tune("single", encoder, tmp_path, "train.baseline=probe", "checkpoint.topk=-1", "model.lora.rank=2")
    baseline = min(trainyard("checkpoints", run), key=lambda each: each["step"])
    assert baseline["step"] == 0
    card = (export(run / "checkpoints" / baseline["name"], tmp_path / "a", "--format=peft") / "README.md").read_text()
    assert all(words in card for words in ("head that was fitted", "| Training rows | 3", "has to go with it"))


def test_the_licence_comes_from_the_hub_and_outlives_the_run(tmp_path):
    first = export(tune("single", MINILM, tmp_path / "a", "train.max_steps=1"), tmp_path / "first")
    second = export(tune("single", first, tmp_path / "b", "train.max_steps=1"), tmp_path / "second")
    card = ModelCard.load(export(second, tmp_path / "third", "--format", "onnx") / "README.md")
    assert (card.data.base_model, card.data.license) == (MINILM, ModelCard.load(MINILM).data.license)
    assert "| Training rows | 3" in card.text
