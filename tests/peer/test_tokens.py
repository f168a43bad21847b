"""Token ids beside transformers. TRAINYARD_DATA names a folder with the public data sets of docs/results.md."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from models import FAMILIES, TEXTS
from product import probe
from transformers import AutoTokenizer

NAMES = sorted(set(FAMILIES.values()))
DATA = Path(os.environ.get("TRAINYARD_DATA", "/nowhere"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="TRAINYARD_DATA is not set")
# The file pattern, the text and label columns, and how Python's csv module reads it.
DATA_SETS = [
    ("goemotions/*.tsv", 0, 1, {"delimiter": "\t"}),
    ("banking77/*.csv", 0, 1, {}),
    ("csl-category/*.tsv", 1, 2, {"delimiter": "\t", "quoting": csv.QUOTE_NONE}),
]


def tokenizer_folder(name, folder, files=("tokenizer.json",)):
    """The hub's own tokenizer files, without the download of any weights."""
    for file in ("config.json", "tokenizer_config.json", *files):
        shutil.copy(hf_hub_download(name, file), folder)
    (folder / "model.safetensors").touch()
    return folder


def texts_in(file, column, dialect):
    with file.open(newline="") as stream:
        return [row[column] for row in csv.reader(stream, **dialect)][file.suffix == ".csv" :]


def differences(name, folder, texts, length=512, pairs=None):
    ours = probe("tokens", model=folder, texts=texts, max_length=length, **({"pairs": pairs} if pairs else {}))
    theirs = AutoTokenizer.from_pretrained(name)(
        texts, pairs, truncation=True, max_length=length, return_token_type_ids=True
    )
    expected = zip(texts, theirs["input_ids"], theirs["token_type_ids"], ours, strict=True)
    return [text for text, ids, types, row in expected if (ids, types) != (row["ids"], row["types"])]


@pytest.mark.parametrize("name", NAMES)
def test_texts_pairs_and_cuts(name, tmp_path):
    folder = tokenizer_folder(name, tmp_path)
    for length in (512, 15, 16):
        assert differences(name, folder, TEXTS, length) == []
        assert differences(name, folder, TEXTS, length, TEXTS[::-1]) == []


@pytest.mark.parametrize(
    ("family", "files"),
    [
        ("bert-cased", ["vocab.txt"]),
        ("roberta", ["vocab.json", "merges.txt"]),
        ("xlm-roberta", ["sentencepiece.bpe.model"]),
    ],
)
def test_older_files(family, files, tmp_path):
    assert differences(FAMILIES[family], tokenizer_folder(FAMILIES[family], tmp_path, files), TEXTS) == []


@needs_data
@pytest.mark.parametrize("name", NAMES)
def test_every_row_of_real_data(name, tmp_path):
    texts = [
        t for pattern, text, _, dialect in DATA_SETS for f in DATA.glob(pattern) for t in texts_in(f, text, dialect)
    ]
    assert len(texts) == 77_346
    # One comment piles dozens of combining marks on each letter, and is known to differ: see docs/models.md.
    known = ["Bold of you to a"] if name == FAMILIES["xlm-roberta"] else []
    assert [text[:16] for text in differences(name, tokenizer_folder(name, tmp_path), texts)] == known


@needs_data
@pytest.mark.parametrize(("pattern", "text", "label", "dialect"), DATA_SETS)
def test_real_files_read_as_in_python(pattern, text, label, dialect, tmp_path):
    files = list(DATA.glob(pattern))
    assert files
    for file in files:
        data = {"train": str(file.resolve()), "text": text, "label": label, "valid_fraction": 0}
        (tmp_path / "c.yaml").write_text(json.dumps({"data": data}))
        assert probe("texts", config=tmp_path / "c.yaml") == texts_in(file, text, dialect)
