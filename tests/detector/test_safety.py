"""Nothing becomes normal without a label, and a broken sensor is not a changed machine."""

import numpy as np
import pytest

import driftlet
from driftlet.data import join, simulate
from support.machines import at_rest, events, hum, labelled, story


@pytest.mark.parametrize("gain_db", [3, 10])
def test_an_unlabelled_change_never_becomes_normal(hum_model, gain_db):
    result = driftlet.replay(hum_model, np.vstack([hum(100, seed=1), hum(20_000, seed=2, gain_db=gain_db)]))
    assert story(result) == ["drift"]
    assert result.results["drifted"][200:].all()
    assert set(result.predictions) == {"normal"}
    assert result.labelled == []
    assert result.model.blob() == hum_model.blob()


def test_only_labelled_windows_place_a_centroid(hum_model):
    stream, labels = labelled(("normal", hum(200, seed=1, gain_db=6)))
    result = driftlet.replay(hum_model, stream, labels)
    (mode,) = result.model.concepts[1].modes
    features, _ = hum_model.features.extract(stream[result.labelled])
    assert len(result.labelled) < result.indexes("deploy")[0] - result.indexes("drift")[0]
    assert np.array_equal(mode.centroid, features.mean(axis=0).round())
    assert result.model.concepts[0] is hum_model.concepts[0]


def test_a_change_between_known_classes_is_no_drift(rig_model):
    runs = join(*(simulate.condition(10, 400, seed=5, classes=[name]) for name in simulate.CLASSES * 2))
    result = driftlet.replay(rig_model, runs)
    assert story(result) == []
    assert result.accuracy > 0.97


def test_an_unverified_class_raises_drift_and_extends_the_concept(rig_model):
    healthy, damaged = (simulate.condition(30, 300, seed=5, classes=[name]) for name in ("healthy", "damaged"))
    result = driftlet.replay(rig_model, join(healthy, damaged, healthy))
    assert story(result) == ["drift", "deploy", "drift", "deploy"]
    assert 300 <= result.indexes("drift")[1] < 320
    assert len(result.model.concepts) == 2
    assert {result.model.classes[index] for index in result.model.concepts[1].verified} == {"healthy", "damaged"}
    silent = (np.array(result.predictions) == "healthy") & ~result.results["drifted"]
    assert not silent[320:600].any()
    assert silent[100:300].mean() > 0.98
    assert not [index for index in result.indexes("anomaly") if 100 <= index < 300]


def test_severity_is_measured_from_the_original_baseline(hum_model):
    stream = labelled(("normal", hum(300, seed=1, gain_db=6)), ("", hum(100, seed=2, gain_db=12)))
    first, second = (e["severity"] for e in driftlet.replay(hum_model, *stream).events if e["kind"] == "drift")
    assert (first, second) == (pytest.approx(6, abs=1), pytest.approx(12, abs=1))


@pytest.mark.parametrize(
    ("cause", "broken"),
    [
        ("stuck", np.full((100, 256, 1), 123.0)),
        ("saturated", hum(100, gain_db=55).astype(float)),
        ("missing", np.full((100, 256, 1), np.nan)),
    ],
)
def test_a_broken_sensor_is_no_drift_and_is_never_trained_on(hum_model, cause, broken):
    stream = labelled(("normal", hum(100, seed=1)), ("normal", broken), ("normal", hum(200, seed=2)))
    result = driftlet.replay(hum_model, *stream)
    assert story(result) == ["sensor-fault", "sensor-ok"]
    assert next(e["cause"] for e in result.events if e["kind"] == "sensor-fault") == cause
    assert not result.results["usable"][100:200].any()

    stream = labelled(("normal", hum(30, seed=1, gain_db=6)), ("normal", broken), ("normal", hum(99, 2, gain_db=6)))
    result = driftlet.replay(hum_model, *stream)
    assert story(result) == ["drift", "sensor-fault", "sensor-ok", "deploy"]
    assert not set(result.labelled) & set(range(30, 130))


def test_training_leaves_out_a_broken_sensor():
    model = driftlet.fit(np.vstack([hum(200), np.zeros((60, 256, 1), np.int16), hum(200, seed=1)]))
    assert len(model.concepts[0].modes) == 1


def test_a_table_that_repeats_one_row_is_stuck():
    rows = np.random.default_rng(0).normal(size=(900, 5))
    rows[700:800] = rows[700]
    assert story(driftlet.replay(driftlet.fit(rows[:500]), rows[500:])) == ["sensor-fault", "sensor-ok"]


def test_a_quiet_machine_or_a_few_clipped_readings_is_no_sensor_fault(hum_model):
    clipped = hum(100, seed=1)
    clipped[:, 100:103] = 32767
    assert events(hum_model, at_rest(100), clipped, kinds=("sensor-fault",)) == []


def coloured(windows, size_db):
    """With stretches of the spectrum made louder and quieter by turns."""
    gains = 10 ** (size_db / 20 * np.where(np.arange(129) // 16 % 2, 1, -1))
    return np.fft.irfft(np.fft.rfft(windows, axis=1) * gains[:, None], axis=1).round().astype(np.int16)


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_machine_is_watched_nearly_as_closely_after_retraining(hum_model, seed):
    fast, faulty = hum(700, seed + 1, gain_db=6), coloured(hum(100, seed + 9, gain_db=6), 1.5)
    result = driftlet.replay(hum_model, *labelled(("normal", fast), ("", faulty)))
    assert story(result)[:3] == ["drift", "deploy", "drift"]
    assert result.indexes("drift")[1] > len(fast)


def test_small_steps_that_are_called_normal_never_dull_the_watch(hum_model):
    steps = [("normal", hum(400, seed=step, gain_db=2 * step)) for step in range(1, 9)]
    result = driftlet.replay(hum_model, *labelled(*steps, ("", hum(40, seed=30, gain_db=18.5))))
    assert story(result)[-2:] == ["deploy", "drift"]
    assert result.indexes("drift")[-1] > 400 * len(steps)
