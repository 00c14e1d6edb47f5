import numpy as np
import pytest

from driftlet.bench.conditions import Condition, condition_paths, conditions_of, read_conditions
from driftlet.bench.scores import PATIENCE, score
from driftlet.bench.streams import KINDS, Change, build_streams, third
from driftlet.data import from_arrays
from driftlet.errors import DriftletError


def numbered(offset, count=1500):
    """Rows whose first column gives the condition and whose second gives their place in their class."""
    rows = np.column_stack([np.full(count, offset), np.arange(count)]).astype(np.float32)
    return Condition(str(offset), {"a": rows, "b": rows[: count // 2] + np.float32([0, 0.5])})


@pytest.mark.parametrize("count", [400, 1500])
def test_streams_change_where_they_say(count):
    built = build_streams(numbered(0, count), numbered(100, count), "score", np.random.default_rng(count))
    streams = {stream.kind: stream for stream in built}
    assert tuple(streams) == KINDS
    for kind in KINDS[:4]:
        level, changes = streams[kind].piece.windows[:, 0], streams[kind].changes
        starts, ends = [0, *(c.settled for c in changes)], [*(c.start for c in changes), len(level)]
        for visit, (start, end) in enumerate(zip(starts, ends, strict=True)):
            assert set(level[start:end]) == {100 * (visit % 2)}
    gradual, incremental = (streams[k].piece.windows[slice(*streams[k].changes[0]), 0] for k in KINDS[1:3])
    assert set(gradual) == {0, 100}
    assert gradual[: len(gradual) // 2].mean() < 50 < gradual[len(gradual) // 2 :].mean()
    assert incremental == pytest.approx(np.linspace(0, 100, len(incremental)), abs=1e-3)
    assert len(streams["recurring"].changes) == 3
    assert len(np.unique(streams["recurring"].piece.windows, axis=0)) == len(streams["recurring"].piece)


def test_training_tuning_and_scoring_share_no_window_and_keep_time_order():
    condition, random = numbered(0), np.random.default_rng(0)
    thirds = [third(condition, which, random) for which in ("train", "tune", "score")]
    for label, windows in condition.classes.items():
        assert np.array_equal(np.vstack([piece.windows[piece.labels == label] for piece in thirds]), windows)
    assert set(thirds[0].labels[:30]) == {"a", "b"}


@pytest.mark.parametrize(
    ("alarms", "change", "expected"),
    [
        ([100], Change(100, 100), ((1,), 0, 0)),
        ([99], Change(100, 100), ((), 1, 1)),
        ([100 + PATIENCE], Change(100, 100), ((), 1, 1)),
        ([110, 120], Change(100, 100), ((11,), 0, 1)),
        ([110, 250, 320, 400], Change(100, 300), ((11,), 0, 1)),
        ([320, 400], Change(100, 300), ((221,), 0, 1)),
    ],
)
def test_scoring(alarms, change, expected):
    found = score(alarms, [change], 1000)
    assert (found.delays, found.missed, found.false) == expected


def test_an_alarm_after_the_next_change_does_not_find_the_last():
    found = score([160], [Change(100, 100), Change(150, 150)], 1000)
    assert (found.delays, found.missed, found.false) == ((11,), 1, 0)


@pytest.mark.parametrize(
    ("files", "conditions"),
    [
        ("800/healthy.wav 800/worn.wav 1000/healthy.wav 1000/worn.wav .git/healthy.wav", ["800", "1000"]),
        ("slow/healthy.wav fast/healthy.wav plots/a.png README.md", ["fast", "slow"]),
        ("slow/healthy/1.csv slow/worn/1.csv fast/healthy/1.csv fast/worn/1.csv", ["fast", "slow"]),
        ("healthy.wav worn.wav", None),
        ("idle/take1.csv idle/take2.csv worn/take1.csv worn/take2.csv", None),
        ("Healthy/data.csv worn/data.csv", None),
        ("idle/monday.csv worn/tuesday.csv", None),
    ],
)
def test_folders_of_conditions_are_told_from_folders_of_classes(tmp_path, files, conditions):
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert condition_paths([tmp_path]) == ([tmp_path / name for name in conditions] if conditions else [tmp_path])


def test_one_condition_gets_simulated_changes_and_says_so(rig_folder):
    conditions = read_conditions([rig_folder / "30 rps"], window=256)
    real, slower, louder, softer = (condition.classes["healthy"][..., 0] for condition in conditions.each)
    assert "simulated" in conditions.notes[-1]
    assert 20 * np.log10(louder.std() / real.std()) == pytest.approx(3, abs=0.1)
    spectra = [np.abs(np.fft.rfft(x)).mean(axis=0) for x in (real, slower, softer)]
    peaks = [30 + spectrum[30:60].argmax() for spectrum in spectra]
    assert peaks[1] == pytest.approx(peaks[0] / 1.1, abs=1.5)
    assert spectra[2][80] < 0.6 * spectra[0][80]


def test_a_table_with_gaps_and_no_labels_makes_streams():
    rows = np.random.default_rng(0).normal(size=(900, 4))
    rows[::50, 1] = np.nan
    conditions = conditions_of([("log", from_arrays(rows))])
    for stream in build_streams(*conditions.each[:2], "score", np.random.default_rng(0)):
        assert np.isnan(stream.piece.windows).mean() < 0.02
        assert set(stream.piece.labels) == {"normal"}


def test_too_little_data_is_refused_and_rare_classes_are_left_out():
    rows = np.random.default_rng(0).normal(size=(700, 3))
    with pytest.raises(DriftletError, match="short has 100 usable rows"):
        conditions_of([("long", from_arrays(rows)), ("short", from_arrays(rows[:100]))])
    with pytest.raises(DriftletError, match="same name in every condition"):
        conditions_of([(name, from_arrays(rows, [name] * 700)) for name in "ab"])
    kept = conditions_of([("a", from_arrays(rows, ["ok"] * 690 + ["rare"] * 10))])
    assert list(kept.each[0].classes) == ["ok"]
    assert "Left out rare" in kept.notes[0]
