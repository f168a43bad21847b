"""Runs the snippet of a model card as it is written, and compares its answers with Trainyard's."""

import contextlib
import re
from pathlib import Path
from typing import Any

import pytest
from product import trainyard


def code_in(card: Path, language: str) -> str:
    (found,) = re.findall(rf"^(`{{3,}}){language}\n(.*?)^\1$", card.read_text(), re.DOTALL | re.MULTILINE)
    return str(found[1])


def run_snippet(folder: Path) -> Any:
    """Returns the function predict that it defines."""
    names: dict[str, Any] = {}
    with contextlib.chdir(folder):
        exec(code_in(folder / "README.md", "python"), names)
    return names["predict"]


def answers_of(model: Path, texts: list[str], *flags: str) -> Any:
    """Without the keys that a snippet does not give."""
    rows = trainyard("predict", model, *[f"--text={text}" for text in texts], *flags)
    return [
        {key: value for key, value in row.items() if key not in ("text", "text_pair", "stopped_by")} for row in rows
    ]


def approximately(value: Any, tolerance: float = 1e-4) -> Any:
    """pytest.approx, through lists and objects."""
    if isinstance(value, dict):
        return {key: approximately(each, tolerance) for key, each in value.items()}
    if isinstance(value, list):
        return [approximately(each, tolerance) for each in value]
    return pytest.approx(value, abs=tolerance, rel=tolerance) if isinstance(value, float) else value
