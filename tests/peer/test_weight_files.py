"""Weights in each layout that transformers and torch.save write."""

import pytest
import torch
from models import TEXTS, load, logits_of, save_classifier
from product import probe


@pytest.fixture
def saved(tmp_path):
    model = load(save_classifier("ernie", tmp_path))
    for parameter in model.parameters():  # lets go of the mapped file
        parameter.data = parameter.data.clone()
    (tmp_path / "model.safetensors").unlink()
    return model


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_shards_in_each_precision(saved, dtype, tmp_path):
    saved.to(dtype).save_pretrained(tmp_path, max_shard_size="50KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert probe("logits", model=tmp_path, texts=TEXTS) == pytest.approx(logits_of(saved.float(), tmp_path), abs=1e-4)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_pytorch_model_bin(saved, zipped, dtype, tmp_path):
    tensors = saved.to(dtype).state_dict()
    tensors["classifier.weight"] = tensors["classifier.weight"].t().contiguous().t()
    tensors["classifier.bias"] = torch.cat([torch.ones(3, dtype=dtype), tensors["classifier.bias"]])[3:]
    tensors["ernie.embeddings.position_ids"] = torch.arange(512).expand(1, -1)
    file = tmp_path / "pytorch_model.bin"
    torch.save(tensors, file, _use_new_zipfile_serialization=zipped)
    assert probe("logits", model=tmp_path, texts=TEXTS) == pytest.approx(logits_of(saved.float(), tmp_path), abs=1e-4)

    file.write_bytes(file.read_bytes()[:-5000])
    with pytest.raises(RuntimeError, match="pytorch_model.bin: This weights file cannot be read"):
        probe("logits", model=tmp_path, texts=TEXTS)


def test_nothing_in_a_pickle_is_run(saved, tmp_path):
    class WritesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({**saved.state_dict(), "extra": WritesAFile()}, tmp_path / "pytorch_model.bin")
    assert probe("logits", model=tmp_path, texts=TEXTS) == pytest.approx(logits_of(saved, tmp_path), abs=1e-4)
    assert not (tmp_path / "ran").exists()
