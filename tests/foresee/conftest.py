import csv
import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def entries():
    """The docs' simulated maintenance log."""
    return runpy.run_path(str(Path(__file__).parents[2] / "tools/simulate_log.py"))["entries"]


@pytest.fixture(scope="session")
def embed():
    for name in ("onnxruntime", "tokenizers", "huggingface_hub", "snowballstemmer"):
        pytest.importorskip(name)
    from driftlet.foresee import Embedder

    return Embedder()


@pytest.fixture
def log(tmp_path, entries, embed, monkeypatch):
    """As a file. Commands share one embedder, to save time."""
    monkeypatch.setattr("driftlet.foresee.Embedder", lambda model: embed)
    with (path := tmp_path / "log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("time", "shift", "entry"), *entries()])
    return path
