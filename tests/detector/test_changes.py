"""What is a change, how soon it is found, and what is said of it."""

import numpy as np
import pytest

import driftlet
from driftlet.data import simulate
from support.machines import at_rest, events, hum, labelled, story


def test_a_steady_machine_raises_nothing(hum_model):
    assert events(hum_model, hum(30_000, seed=1)) == []


@pytest.mark.parametrize("change", [{"gain_db": 4}, {"gain_db": -4}, {"tone": 23}, {"tone_db": -30}])
def test_a_sudden_change_is_found_soon_and_once(hum_model, change):
    ((index, kind),) = events(hum_model, hum(300, seed=1), hum(2000, seed=2, **change))
    assert kind == "drift"
    assert 300 <= index < 330


@pytest.mark.parametrize("gain_db", [0.5, -0.7])
def test_a_change_below_one_decibel_means_nothing(hum_model, gain_db):
    assert events(hum_model, hum(300, seed=1), hum(3000, seed=2, gain_db=gain_db)) == []


def test_slow_wear_adds_up_and_escalates_in_one_episode(hum_model):
    result = driftlet.replay(hum_model, hum(8000, seed=1, gain_db=np.linspace(0, 16, 8000)))
    drift, *later = (event for event in result.events if event["kind"] != "anomaly")
    assert (drift["kind"], drift["cause"], drift["unit"]) == ("drift", "wear", "dB")
    assert 1000 < drift["index"] < 1700
    assert len(later) >= 2
    assert {event["kind"] for event in later} == {"escalate"}
    for event in (drift, *later):
        assert event["severity"] == pytest.approx(event["index"] / 500, abs=0.8)


def test_a_drift_names_the_channel_and_band_that_moved():
    model = driftlet.fit(hum(300, channels=2), rate_hz=2560, channels=["left", "right"])
    stream = hum(100, seed=1, channels=2)
    stream[50:, :, 1] = hum(50, seed=2, tone_db=15)[..., 0]
    drift = next(e for e in driftlet.replay(model, stream).events if e["kind"] == "drift")
    channel, band = drift["moved"].split(", ")
    low, high = map(float, band.removesuffix(" Hz").split("-"))
    assert channel == "right"
    assert low <= 200 <= high
    assert drift["change"] == pytest.approx(15, abs=2)


@pytest.mark.parametrize("columns", [1, 4, 40])
def test_a_table_drift_names_its_column(columns):
    rows = np.random.default_rng(0).normal(50, 2, (4000, columns))
    model = driftlet.fit(rows[:600], channels=[f"c{at}" for at in range(columns)])
    rows[3000:, -1] += 6
    (drift,) = (e for e in driftlet.replay(model, rows[600:]).events if e["kind"] == "drift")
    assert 2400 <= drift["index"] < 2440
    assert (drift["moved"], drift["unit"]) == (f"c{columns - 1}", "sigma")


@pytest.mark.parametrize("length", [1, 3])
def test_knocks_are_anomalies_and_no_drift(hum_model, length):
    stream, starts = hum(3000, seed=1), list(range(50, 3000, 100))
    for start in starts:
        stream[start : start + length] = hum(length, seed=start, tone=70, gain_db=25)
    assert events(hum_model, stream, kinds=("anomaly", "drift")) == [(start, "anomaly") for start in starts]


def test_knocks_that_become_frequent_are_a_change(hum_model):
    stream = hum(300, seed=1)
    stream[::3] = hum(100, seed=2, gain_db=20)
    assert [kind for _, kind in events(hum_model, stream, kinds=("drift", "dismiss"))] == ["drift"]


def test_knocks_in_training_do_not_blind_the_model():
    recording = hum(400)
    recording[::50] = hum(8, seed=1, gain_db=30)
    ((index, _),) = events(driftlet.fit(recording), hum(100, seed=2), hum(100, seed=3, gain_db=4))
    assert 100 <= index < 130


def test_a_change_that_goes_away_is_dismissed(hum_model):
    said = events(hum_model, hum(100, seed=1), hum(100, seed=2, gain_db=6), hum(300, seed=3))
    assert [kind for _, kind in said] == ["drift", "dismiss"]


@pytest.mark.parametrize("rest", ["unknown", "a mode", "a class"])
def test_an_episode_stays_open_while_the_machine_is_off(rest):
    rests = {"unknown": [], "a mode": [("fine", at_rest(150))], "a class": [("Off", at_rest(150))]}
    model = driftlet.fit(*labelled(("fine", hum(300)), *rests[rest]))
    worn = [hum(200, seed=seed, gain_db=5) for seed in (2, 3)]
    said = events(model, hum(100, seed=1), worn[0], at_rest(600, seed=4), worn[1], hum(200, seed=5, gain_db=11))
    assert [kind for _, kind in said[:2]] == ["drift", "escalate"]
    assert said[1][0] > 1100
    assert {kind for _, kind in said[1:]} == {"escalate"}


def test_healthy_only_data_with_several_modes():
    def speeds(seed, order):
        return np.vstack([simulate.rig("healthy", speed, 200, seed) for speed in order])

    model = driftlet.fit(speeds(0, (10, 20, 30)))
    assert len(model.concepts[0].modes) == 3
    assert events(model, speeds(1, (30, 10, 20, 10, 30))) == []
    assert events(model, np.random.default_rng(0).permutation(speeds(2, (10, 20, 30)))) == []
    for speed in (10, 20, 30):
        _, kind = events(model, simulate.rig("damaged", speed, 30, seed=3))[0]
        assert kind == "drift"


def test_the_knob_trades_false_alarms_for_delay():
    recording, steady = hum(1000), hum(20_000, seed=1)
    eager, calm = (driftlet.fit(recording, false_alarms=f"1/{windows} windows") for windows in ("1000", "1e12"))
    assert len(events(eager, steady, kinds=("drift",))) <= 20
    delays = [events(model, steady[:200], hum(200, seed=2, gain_db=4))[0][0] for model in (eager, calm)]
    assert 200 <= delays[0] < delays[1]


@pytest.mark.parametrize("seed", range(6))
def test_any_trained_model_can_alarm_and_episodes_keep_their_grammar(seed):
    random = np.random.default_rng(seed)
    wander = np.cumsum(random.normal(0, random.choice([0.05, 1]), 300)).clip(-15, 10)
    model = driftlet.fit(hum(300, seed, tone=random.integers(5, 100), gain_db=wander))
    spells = [hum(random.integers(5, 150), seed + at, random.integers(5, 100), random.normal(0, 8)) for at in range(12)]
    stream = labelled(*(("normal", spell) for spell in [*spells, hum(50, seed, tone=110, gain_db=30, tone_db=9)]))
    result = driftlet.replay(model, *stream)
    kinds = story(result)
    assert kinds
    assert set(kinds[::2]) == {"drift"}
    assert set(kinds[1::2]) <= {"recall", "deploy", "dismiss"}
    assert result.results["drifted"][-50:].any()
