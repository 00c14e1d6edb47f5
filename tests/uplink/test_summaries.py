import json
import struct
import zlib

import numpy as np
import pytest

from driftlet import DriftletError
from driftlet.model.compact import METHODS, Labelled, Summary
from driftlet.train.compact import compress
from support.gauges import rings

QUICK = [method for method in METHODS if method != "cvae"]


def clouds(width=6):
    random, labels = np.random.default_rng(0), np.repeat(["größe", "b"], [400, 200])
    rows = random.normal(0, 100, (600, width)) + np.where(labels == "b", 3000, -500)[:, None]
    return Labelled(rows.astype(np.int16), labels)


@pytest.mark.parametrize(("method", "bits"), [*((method, bits) for method in QUICK for bits in (8, 16)), ("cvae", 8)])
def test_a_summary_keeps_to_its_budget_and_gives_the_classes_back(method, bits):
    data, size = clouds(), 1000 * bits // 8
    sent = compress(data, method, size, bits).to_bytes()
    back = Summary.from_bytes(sent).restore()
    assert len(sent) <= size or method == "raw"
    for name in ("größe", "b"):
        ours, true = back.rows[back.labels == name], data.rows[data.labels == name]
        assert ours.shape == true.shape
        assert np.abs(ours.mean(axis=0) - true.mean(axis=0)).max() < 60
        assert 30 < ours.std(axis=0).mean() < 130


def test_raw_rows_lose_nothing_at_16_bits():
    rows = np.random.default_rng(0).integers(-32000, 32000, (50, 3)).astype(np.int16)
    assert np.array_equal(compress(Labelled(rows, np.full(50, "a")), "raw").restore().rows, rows)


@pytest.mark.parametrize("method", QUICK)
def test_a_regressions_line_survives(method):
    rows = np.random.default_rng(0).normal(0, 256, (500, 1)).astype(np.int16)
    back = compress(Labelled(rows, np.full(500, "y"), 1e4 + 0.01 * rows[:, 0]), method, 200).restore()
    assert np.polyfit(back.rows[:, 0], back.targets, 1) == pytest.approx([0.01, 1e4], rel=0.1)


@pytest.mark.parametrize("method", QUICK)
def test_one_constant_row_will_do(method):
    back = compress(Labelled(np.full((1, 1), 7, np.int16), np.array(["a"])), method).restore()
    assert back.rows.tolist() == [[7]]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("method", QUICK)
def test_damaged_bytes_are_refused_or_harmless(method):
    sent, random, refused = compress(clouds(2)[::40], method, 100).to_bytes(), np.random.default_rng(0), 0
    for damaged in (b"", sent[:-1], sent[:20] + bytes([sent[20] ^ 1]) + sent[21:]):
        with pytest.raises(DriftletError, match="damaged"):
            Summary.from_bytes(damaged)
    for at in range(2, len(sent) - 4):
        body = sent[:at] + bytes([random.integers(256)]) + sent[at + 1 : -4]
        try:
            assert Summary.from_bytes(body + struct.pack("<I", zlib.crc32(body))).restore().rows.shape[1] == 2
        except DriftletError:
            refused += 1
    assert refused > 10


def test_a_later_version_is_named():
    body = b"DS\x02" + compress(clouds()).to_bytes()[3:-4]
    with pytest.raises(DriftletError, match="upgrade"):
        Summary.from_bytes(body + struct.pack("<I", zlib.crc32(body)))


def test_the_benchmark_counts_the_bytes_and_draws_them(cli, tmp_path):
    x, y = rings(1200)
    np.savez(tmp_path / "rings.npz", x=x, y=y)
    options = ["--method=ecg", "--percent=6", "--plot", tmp_path / "plot.png", "--report", tmp_path / "page.html"]
    raw, random, ecg = json.loads(cli("bench", "uplink", tmp_path / "rings.npz", "--json", *options).stdout)["points"]
    assert 840 * 4 < raw["bytes"] < 840 * 4 + 80
    assert (random["method"], ecg["method"]) == ("random", "ecg")
    assert 0.04 < ecg["share"] <= 0.06
    assert ecg["accuracy"] > raw["accuracy"] - 0.02 > 0.95
    assert (tmp_path / "plot.png").stat().st_size > 5000
    assert "random rows" in (tmp_path / "page.html").read_text()
