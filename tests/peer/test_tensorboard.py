"""Event files, as TensorBoard's own reader sees them."""

import json
import time

import pytest
from product import steps_of, trainyard
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def curves_in(folder):
    reader = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    return {tag: reader.Scalars(tag) for tag in reader.Tags()["scalars"]}


def check_curves(folder, run):
    curves = curves_in(folder)
    events = [json.loads(line) for line in (run / "events.jsonl").read_text().splitlines()]
    evaluations = [event for event in events if "valid_loss" in event.get("metrics", {})]
    expected = {
        "train/loss": [(step["step"], step["loss"]) for step in steps_of(run)],
        "train/learning_rate": [(step["step"], step["lr"]) for step in steps_of(run)],
        "eval/accuracy": [(event["step"], event["metrics"]["valid_accuracy"]) for event in evaluations],
    }
    for tag, points in expected.items():
        assert len(points) > 1
        assert [(each.step, each.value) for each in curves[tag]] == [(at, pytest.approx(value)) for at, value in points]
    tested = json.loads((run / "run.json").read_text())["metrics"]["test_accuracy"]
    assert [each.value for each in curves["test/accuracy"]] == [pytest.approx(tested)]
    assert curves["train/loss"][0].wall_time == pytest.approx(time.time(), abs=600)


def test_a_run_and_its_resume(tmp_path):
    run = tmp_path / "run"
    settings = ["train.tensorboard=true", "train.epochs=3", "checkpoint={every_n_epochs: 1, model_only: false}"]
    trainyard("example", "--output", run, *[f"--set={each}" for each in settings])
    check_curves(run / "tensorboard", run)

    first = min(trainyard("checkpoints", run), key=lambda each: each["step"])
    trainyard("resume", run, "--from", first["name"], "--more-epochs", "1")
    assert len(list((run / "tensorboard").iterdir())) == 1
    check_curves(run / "tensorboard", run)


def test_finished_runs(tmp_path):
    for name in ("a", "b"):
        trainyard("example", "--output", tmp_path / "runs" / name, "--set=train.epochs=2", f"--set=seed={ord(name)}")
    assert not (tmp_path / "runs/a/tensorboard").exists()
    trainyard("export", tmp_path / "runs/a", "--format", "tensorboard", "--output", tmp_path / "one")
    check_curves(tmp_path / "one", tmp_path / "runs/a")
    assert trainyard("export", tmp_path / "runs", "--format", "tensorboard", "--output", tmp_path / "all")["runs"] == 2
    for name in ("a", "b"):
        check_curves(tmp_path / "all" / name, tmp_path / "runs" / name)
