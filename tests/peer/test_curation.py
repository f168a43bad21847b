"""The rows' vectors against transformers."""

import numpy as np
import torch
from models import TEXTS, load
from product import probe
from transformers import AutoTokenizer


def test_a_rows_vector_is_the_mean_of_its_tokens(base, tmp_path):
    inputs = AutoTokenizer.from_pretrained(base)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        tokens = load(base).base_model(**inputs).last_hidden_state
    total = (tokens * inputs["attention_mask"].unsqueeze(-1)).sum(1)
    # Trainyard's mean pooling ends in a norm, which takes out the mean of the vector's own elements.
    expected = torch.nn.functional.normalize(total - total.mean(1, keepdim=True))

    width = probe("row_vectors", model=base, texts=TEXTS, file=tmp_path / "vectors")
    np.testing.assert_allclose(np.fromfile(tmp_path / "vectors", np.float32).reshape(-1, width), expected, atol=1e-4)
