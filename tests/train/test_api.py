"""The short Python interface."""

import json

import numpy as np

import driftlet
from driftlet.data import join, simulate


def test_many_windows_give_what_each_gives_alone(two_concept_model):
    windows = join(simulate.condition(10, 60, seed=3), simulate.condition(55, 30, seed=4)).load().windows
    windows[70:76] = 0
    monitor = driftlet.Monitor(two_concept_model)
    each, many = [monitor.update(window) for window in windows], driftlet.Monitor(two_concept_model).run(windows)
    assert {"drift", "recall", "sensor-fault", None} <= set(many.event)
    assert many.dtype.names == each[0]._fields
    assert [result[:-1] for result in each] == [result[:-1] for result in many.tolist()]
    assert len(monitor.run(windows[:0])) == 0


def test_fit_and_replay_give_what_the_commands_give(cli, tmp_path):
    for name, speed in (("first", 10), ("later", 30)):
        np.savez(tmp_path / f"{name}.npz", x=simulate.rig("healthy", speed, 150))
    first, later, folder = tmp_path / "first.npz", tmp_path / "later.npz", tmp_path / "model"
    assert cli("train", first, "-o", folder, "--bands", 16, "--means").exit_code == 0
    model = driftlet.fit(first, bands=16, means=True)
    assert model.blob() == driftlet.load(folder).blob()
    printed = json.loads(cli("replay", folder, later, "--false-alarms", "1/100 windows", "--json").stdout)
    wary = driftlet.replay(model, later, false_alarms="1/100 windows")
    assert wary.to_json() == printed
    assert wary.indexes("drift") < driftlet.replay(model, later).indexes("drift")


def test_a_long_replay_prints_every_prediction_and_scores_many_labels(cli, tmp_path):
    rows = np.random.default_rng(0).normal(size=(70_000, 2)).astype(np.float32)
    driftlet.fit(rows[:5000]).save(tmp_path / "model")
    labels = np.where(np.arange(len(rows)) < 63_000, "normal", (np.arange(len(rows)) % 300).astype(str))
    np.savez(tmp_path / "long.npz", x=rows, y=labels)
    printed = json.loads(cli("replay", tmp_path / "model", tmp_path / "long.npz", "--json").stdout)
    assert (printed["predictions"], printed["accuracy"]) == (["normal"] * len(rows), 0.9)
