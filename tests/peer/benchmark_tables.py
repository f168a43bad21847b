"""Lays out benchmark.py's results as Markdown."""

from collections.abc import Callable
from typing import Any

Cell = Callable[[dict[str, dict[str, float]]], str]


def figure(who: str, what: str, digits: int = 1, scale: float = 1) -> Cell:
    return lambda result: f"{result[who][what] * scale:.{digits}f}"


def ratio(first: tuple[str, str], second: tuple[str, str]) -> Cell:
    return lambda result: f"{result[first[0]][first[1]] / result[second[0]][second[1]]:.2f}"


def speed_ratio(first: str, second: str) -> Cell:
    return ratio((first, "speed"), (second, "speed"))


def table(title: str, workloads: dict[str, Any], columns: dict[str, Cell]) -> str:
    """Leaves out the rows and columns that were not measured."""

    def text(cell: Cell, result: Any) -> str:
        try:
            return cell(result)
        except KeyError:
            return ""

    shown = {name: cell for name, cell in columns.items() if any(text(cell, each) for each in workloads.values())}
    rows = [[title, *shown], ["---", *["--:"] * len(shown)]]
    rows += [[name, *(text(cell, result) for cell in shown.values())] for name, result in workloads.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows if any(row[1:]))


def tables(results: dict[str, Any]) -> str:
    rates = results["gemm_gflops"]
    layouts: dict[str, dict[str, Cell]] = {
        "Training, rows a second": {
            "fp32": figure("fp32", "speed"),
            "× default": speed_ratio("fp32", "default"),
            "× tuned": speed_ratio("fp32", "tuned"),
            "× compiled": speed_ratio("fp32", "compiled"),
            "× grouped": speed_ratio("fp32", "grouped"),
            "% of GEMM": figure("fp32", "gflops", 0, 100 / max(rates.values())),
            "bf16": figure("bf16", "speed"),
            "× our fp32": speed_ratio("bf16", "fp32"),
            "bf16 × default": speed_ratio("bf16", "default"),
            "bf16 × fastest": speed_ratio("bf16", "fastest"),
        },
        "Prediction, rows a second": {
            "fp32": figure("predict", "fp32"),
            "× transformers": ratio(("predict", "fp32"), ("predict", "transformers")),
            "× ONNX Runtime": ratio(("predict", "fp32"), ("predict", "onnx")),
            "× the same, sorted": ratio(("predict", "fp32"), ("predict", "onnx_sorted")),
            "bf16": figure("predict", "bf16"),
        },
        "Start and memory": {
            "Seconds to first step": figure("fp32", "start", 2),
            "× default": ratio(("fp32", "start"), ("default", "start")),
            "Peak MB": figure("fp32", "mb", 0),
            "× default's": ratio(("fp32", "mb"), ("default", "mb")),
        },
        "A resumable checkpoint": {
            "MB": figure("checkpoint", "bytes", 0, 1e-6),
            "First pause, ms": figure("checkpoint", "first_pause", 0, 1e3),
            "Next pause, ms": figure("checkpoint", "pause", 0, 1e3),
            "× a memory copy": ratio(("checkpoint", "pause"), ("checkpoint", "copy")),
            "× a synced write": ratio(("checkpoint", "pause"), ("checkpoint", "write")),
        },
    }
    limit = f"2048³ fp32 GEMM on {results['threads']} threads: {rates['ours']:.0f} GFLOP/s with our kernel, "
    limit += f"{rates['torch']:.0f} with PyTorch's.\n"
    return "\n".join([limit, *(table(title, results["workloads"], cells) for title, cells in layouts.items())])
