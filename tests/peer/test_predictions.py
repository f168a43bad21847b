"""Predictions that keep a file's columns, as pyarrow and pandas read them."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from product import trainyard

TEXTS = ["my parcel never came", "please refund me", "=1+1"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictions") / "run"
    trainyard("example", "--output", folder, "--set", "train.recipe=plain", "--set", "train.max_steps=5")
    return folder


def predict(run, data, output):
    trainyard("predict", run, "--data", data, "--keep", "all", "--min-confidence", "0.5", "--output", output)
    return output


def test_parquet_columns_keep_their_types_and_values(run, tmp_path):
    table = pa.table(
        {
            "text": TEXTS,
            "id": [2**53 + 1, None, -7],
            "code": ["007", "", "1e5"],
            "price": [0.1, 2.0, None],
            "paid": [True, False, None],
            "sizes": [[1, 2], [], [3]],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    written = pq.read_table(predict(run, tmp_path / "in.parquet", tmp_path / "out.parquet"))
    assert written.select(table.column_names).to_pydict() == table.to_pydict()
    assert [written.schema.field(name).type for name in table.column_names] == table.schema.types

    frame = written.to_pandas()
    assert list(frame["confidence"]) == list(frame.filter(like="p_").max(axis=1))
    assert list(frame["unsure"]) == list(frame["confidence"] < 0.5)


def test_json_values_keep_their_types_and_digits(run, tmp_path):
    rows = [{"text": text, "id": 2**62 + i, "code": f"00{i}", "tags": ["a", "b"]} for i, text in enumerate(TEXTS)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row | {"long": 10**25 + 1}) + "\n" for row in rows))
    written = json.loads(predict(run, tmp_path / "in.jsonl", tmp_path / "out.json").read_text())
    assert [{key: row[key] for key in rows[0]} for row in written] == rows
    assert {row["long"] for row in written} == {str(10**25 + 1)}


def test_csv_cells_stay_text_in_parquet(run, tmp_path):
    frame = pd.DataFrame({"id": ["007", "12345678901234567890123", "1.50"], "text": TEXTS})
    frame.to_csv(tmp_path / "in.csv", index=False)
    written = pd.read_parquet(predict(run, tmp_path / "in.csv", tmp_path / "out.parquet"))
    assert written[["id", "text"]].to_dict() == frame.to_dict()
