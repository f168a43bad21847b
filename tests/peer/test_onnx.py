"""Exported graphs in ONNX Runtime, beside Trainyard and transformers."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from cards import answers_of, approximately, run_snippet
from models import EXAMPLE, FAMILIES, MINILM, TEXTS, load, logits_of, save_classifier
from product import probe, trainyard
from sentence_models import WIDTH, load_sentence_model, save_sentence_model
from sentence_transformers.sentence_transformer import modules
from transformers import AutoModelForMaskedLM, AutoTokenizer
from tuned_models import MESSAGES, save_small_encoder, tune

# The others differ from these only in their tokenizers.
ARCHITECTURES = [family for family in FAMILIES if family not in ("minilm", "bert-multilingual", "xlm-roberta")]
SOME_TEXTS = [*MESSAGES[:6], "Škoda, in Paris: it's my parcel!", "late"]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def encoder(request, tmp_path_factory):
    return save_small_encoder(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return save_small_encoder("bert-cased", tmp_path_factory.mktemp("bert"))


def export(model, folder, *flags):
    trainyard("export", model, "--format", "onnx", "--output", folder, *flags)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    return folder


def run_graph(folder, output, *texts, **options):
    settings = onnxruntime.SessionOptions()
    settings.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
    inputs = AutoTokenizer.from_pretrained(folder)(*texts, padding=True, return_tensors="np", **options)
    return session.run([output], {each.name: inputs[each.name] for each in session.get_inputs()})[0]


@pytest.mark.parametrize("family", ["minilm", *ARCHITECTURES])
def test_a_classifier_from_transformers(family, tmp_path):
    base = save_classifier(family, tmp_path / "base")
    folder, model = export(base, tmp_path / "onnx"), load(base)
    expected = logits_of(model, base)
    assert run_graph(folder, "logits", TEXTS).ravel() == pytest.approx(expected, abs=1e-4)
    assert run_graph(folder, "logits", TEXTS, padding_side="left").ravel() == pytest.approx(expected, abs=1e-4)
    assert run_graph(folder, "logits", TEXTS[:1]).ravel() == pytest.approx(expected[: model.num_labels], abs=1e-4)
    pairs = TEXTS[::-1]
    assert run_graph(folder, "logits", TEXTS, pairs).ravel() == pytest.approx(logits_of(model, base, pairs), abs=1e-4)


@pytest.mark.parametrize("kind", ["single", "entities", "embedding"])
def test_each_family_and_task(encoder, kind, tmp_path):
    run = tune(kind, encoder, tmp_path, *["model.pooling=mean"] * (kind == "single"))
    expected = answers_of(run, SOME_TEXTS)
    assert kind != "entities" or any(row["entities"] for row in expected)
    assert run_snippet(export(run, tmp_path / "onnx"))(SOME_TEXTS) == approximately(expected)


def test_entities_with_a_tokenizer_that_splits_only_at_spaces(tmp_path):
    run = tune("entities", save_small_encoder("xlm-roberta", tmp_path / "base"), tmp_path)
    texts = ["Where is my parcel, my friend?", "(my order), my  refund."]
    expected = answers_of(run, texts)
    assert all(row["entities"] for row in expected)
    assert run_snippet(export(run, tmp_path / "onnx"))(texts) == approximately(expected)


def test_each_family_scores_pairs(encoder, tmp_path):
    run = tune("pairs", encoder, tmp_path, "model.lora.rank=2")
    expected = answers_of(run, SOME_TEXTS, *[f"--text-pair={text}" for text in SOME_TEXTS[::-1]])
    assert run_snippet(export(run, tmp_path / "onnx"))(SOME_TEXTS, SOME_TEXTS[::-1]) == approximately(expected)


def test_each_family_writes(encoder, tmp_path):
    """The loss on a target shows all the logits that lead to it."""
    run = tune("generation", encoder, tmp_path)
    folder = export(run, tmp_path / "onnx")
    source, target = "my parcel has not come, and it is late again", "sorry about that"
    (tmp_path / "one.tsv").write_text(f"src\ttgt\n{source}\t{target}\n")
    expected = trainyard("evaluate", run, "--data", tmp_path / "one.tsv")["metrics"]["loss"]

    tokenizer, session = AutoTokenizer.from_pretrained(folder), onnxruntime.InferenceSession(folder / "model.onnx")
    start, written = tokenizer(source).input_ids, tokenizer(target).input_ids
    rows = [start + written[:end] + [tokenizer.mask_token_id] for end in range(1, len(written))]
    inputs = dict(tokenizer.pad({"input_ids": rows}, return_tensors="np"))
    inputs["position_ids"] = np.indices(inputs["input_ids"].shape)[1]
    inputs["token_type_ids"] = (inputs["position_ids"] >= len(start)).astype(np.int64)
    logits = torch.from_numpy(session.run(["logits"], inputs)[0])
    assert torch.nn.functional.cross_entropy(logits, torch.tensor(written[1:])) == pytest.approx(expected, abs=1e-4)

    def letters(rows):  # Trainyard spaces the output in its own way
        return ["".join(row["output"].split()) for row in rows]

    assert letters(run_snippet(folder)(MESSAGES[:3])) == letters(answers_of(run, MESSAGES[:3]))


def test_a_masked_language_head_of_its_own(bert, tmp_path):
    AutoModelForMaskedLM.from_pretrained(bert, tie_word_embeddings=False).save_pretrained(tmp_path / "base")
    AutoTokenizer.from_pretrained(bert).save_pretrained(tmp_path / "base")
    options = "generation={weight_sharing: false, continuous_position: false, target_type: 2}"
    run = tune("generation", tmp_path / "base", tmp_path, options, "train.epochs=20")
    texts = [*MESSAGES[:8], "my [SEP] parcel [MASK]"]
    expected = answers_of(run, texts)
    assert len({row["output"] for row in expected}) > 1
    assert run_snippet(export(run, tmp_path / "onnx"))(texts) == expected


def test_calibration_and_thresholds_are_in_the_graph(bert, tmp_path):
    run = tune("multi", bert, tmp_path, "metrics.calibrate=true")
    chances = np.array([list(row["probabilities"].values()) for row in answers_of(run, SOME_TEXTS)])
    flags = ["--set", f"metrics.thresholds={np.median(chances, axis=0).tolist()}"]
    folder = export(run, tmp_path / "onnx", *flags)
    assert run_snippet(folder)(SOME_TEXTS) == approximately(answers_of(run, SOME_TEXTS, *flags))
    assert run_graph(folder, "labels", SOME_TEXTS).sum(axis=0).tolist() == [len(SOME_TEXTS) // 2] * 3


def test_the_threshold_of_two_labels_is_in_the_graph(bert, tmp_path):
    run = tune("two", bert, tmp_path)
    chances = sorted(list(row["probabilities"].values())[1] for row in answers_of(run, SOME_TEXTS))
    flags = ["--set", f"metrics.threshold={(chances[1] + chances[2]) / 2}"]
    folder = export(run, tmp_path / "onnx", *flags)
    assert run_snippet(folder)(SOME_TEXTS) == approximately(answers_of(run, SOME_TEXTS, *flags))
    assert run_graph(folder, "label", SOME_TEXTS).sum() == len(SOME_TEXTS) - 2


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_and_activation(bert, tmp_path, include_prompt):
    torch.manual_seed(1)
    modes = modules.Pooling.POOLING_MODES
    kinds = [torch.nn.Tanh(), torch.nn.GELU(), torch.nn.SiLU(), torch.nn.ReLU()]
    layers = [modules.Pooling(WIDTH, modes, include_prompt=include_prompt), modules.Dense(len(modes) * WIDTH, WIDTH)]
    layers += [*[modules.Dense(WIDTH, WIDTH, activation_function=kind) for kind in kinds], modules.Normalize()]
    prompts = {"query": 'Find "it": ', "document": "text: "}
    model = save_sentence_model(bert, tmp_path / "model", *layers, prompts=prompts)
    predict = run_snippet(export(model, tmp_path / "onnx", "--set", "embedding.size=20"))
    for role in prompts:
        expected = load_sentence_model(model).encode(
            SOME_TEXTS, prompt_name=role, truncate_dim=20, normalize_embeddings=True
        )
        np.testing.assert_allclose([row["embedding"] for row in predict(SOME_TEXTS, role)], expected, atol=1e-5)


def test_int8_rounds_as_trainyard_does(encoder, tmp_path):
    """Only a value that lies right between two steps may be rounded differently, and few rows have one."""
    run = tune("embedding", encoder, tmp_path)
    folder = export(run, tmp_path / "onnx", "--quantize", "int8")
    theirs = np.array([row["embedding"] for row in run_snippet(folder)(MESSAGES)])
    exact, ours = (
        np.array([row["embedding"] for row in answers_of(run, MESSAGES, "--set", f"train.precision={precision}")])
        for precision in ("fp32", "int8")
    )
    assert 1e-4 < np.median(np.abs(ours - exact).max(axis=1)) < 0.02
    assert np.median(np.abs(ours - theirs).max(axis=1)) < 1e-5


def test_the_int8_score_is_that_of_the_file(tmp_path):
    trainyard(EXAMPLE, "--output", tmp_path / "run", "--set", f"model.base={MINILM}", "--set", "train.max_steps=8")
    flags = ["--format", "onnx", "--quantize", "int8", "--data", EXAMPLE.with_name("test.csv")]
    score = trainyard("export", tmp_path / "run", "--output", tmp_path / "onnx", *flags)["int8"]
    rows = np.loadtxt(EXAMPLE.with_name("test.csv"), str, delimiter=",", quotechar='"', comments=None, encoding="utf-8")
    texts, topics = (rows[1:, rows[0] == name].ravel().tolist() for name in ("message", "topic"))

    def accuracy(answers):
        return np.mean([answer["label"] == topic for answer, topic in zip(answers, topics, strict=True)])

    assert (score["metric"], score["rows"]) == ("accuracy", len(texts))
    assert score["before"] == pytest.approx(accuracy(answers_of(tmp_path / "run", texts)))
    assert score["after"] == pytest.approx(accuracy(run_snippet(tmp_path / "onnx")(texts)), abs=2.5 / len(texts))
    weights = next((tmp_path / "run/checkpoints").glob("*/model.safetensors"))
    assert (tmp_path / "onnx/model.onnx").stat().st_size < 0.3 * weights.stat().st_size


def test_weights_beyond_one_file(tmp_path):
    table = np.arange(6000, dtype=np.float32).reshape(3, 2000)
    probe("onnx_table", file=tmp_path / "model.onnx", values=table.ravel().tolist(), rows=3)
    assert (tmp_path / "model.onnx").stat().st_size < 1000
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    np.testing.assert_array_equal(session.run(None, {"rows": [2, 0]})[0], table[[2, 0]] + table[::-1][[2, 0]] * 2)
