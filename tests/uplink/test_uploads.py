import json

import numpy as np
import pytest

import driftlet
from driftlet.agent.replay import replay
from driftlet.data import join, simulate
from driftlet.device import Device, Sample
from driftlet.device.board import Board
from support.machines import hum, story
from support.plant import Machine, Plant


class Radio(Board):
    """Counts the bytes of uploads, and loses the first `losing` summaries."""

    uploaded = losing = 0

    def read(self, timeout=0):
        lines = super().read(timeout).splitlines(keepends=True)
        self.uploaded += sum(len(line) for line in lines if b" sample index" in line or b" summary " in line)
        if self.losing and any(b" summary " in line for line in lines):
            self.losing -= 1
            lines = [line for line in lines if b" summary " not in line]
        return b"".join(lines)


def collected(model, windows, clusters, count, stride=1):
    with Device(Board(model.blob(), clusters=clusters)) as device:
        device.collect(count, stride)
        messages = []
        for window in windows:
            device.feed(window[None])
            messages += device.poll()
    return [message for message in messages if isinstance(message, Sample)]


@pytest.mark.parametrize(("clusters", "count", "stride"), [(1, 72, 1), (3, 100, 2), (8, 5, 1), (8, 72, 1), (2, 3, 130)])
def test_a_summary_holds_its_windows_means_and_sigmas(rig_model, clusters, count, stride):
    windows = simulate.condition(10, 300, seed=5).load().windows
    real, summed = (collected(rig_model, windows, each, count, stride) for each in (0, clusters))
    assert [(s.index, s.class_index) for s in summed] == [(s.index, s.class_index) for s in real]
    assert len(summed) == count
    rows, keys = np.array([s.features for s in real]), np.array([s.features.tobytes().hex() for s in summed])
    for key in np.unique(keys):
        members, first = rows[keys == key], summed[np.argmax(keys == key)]
        assert first.features == pytest.approx(members.mean(axis=0), abs=1)
        assert first.spread == pytest.approx(members.std(axis=0), rel=0.06, abs=3)


def test_the_agent_retrains_from_a_tenth_of_the_bytes_through_a_lost_summary(rig_model):
    stream = join(simulate.condition(30, 1200, seed=1), simulate.condition(10, 150, seed=2))
    plain, thin, lossy = (Radio(rig_model.blob(), clusters=clusters) for clusters in (0, 4, 4))
    lossy.losing = 1
    results = [replay(rig_model, stream, device=Device(board)) for board in (plain, thin, lossy)]
    truth = stream.load().labels
    for result in results:
        assert story(result) == ["drift", "deploy", "drift", "recall"]
        assert np.mean((np.array(result.predictions) == truth)[400:1200]) > 0.97
    assert thin.uploaded < plain.uploaded / 8
    assert not lossy.losing


def test_replay_takes_summaries(cli, hum_model, tmp_path):
    hum_model.save(tmp_path / "model")
    np.savez(tmp_path / "stream.npz", x=hum(500, 1, tone=50), y=np.full(500, "normal"))
    result = json.loads(cli("replay", tmp_path / "model", tmp_path / "stream.npz", "--summaries=1", "--json").stdout)
    plain = driftlet.replay(hum_model, tmp_path / "stream.npz")
    assert [event["kind"] for event in result["events"] if event["kind"] != "anomaly"] == ["drift", "deploy"]
    assert result["labelled"] != plain.labelled


def test_the_service_asks_about_a_summary_and_learns_it(tmp_path):
    plant = Plant(tmp_path / "model", Machine(clusters=4))
    questions = plant.drift((1, 50), (1, 70, True))
    assert [question.guess for question in questions] == ["healthy", "worn"]
    for question in questions:
        plant.answer(question, "class", question.guess)
    for worn, name in ((False, "healthy"), (True, "worn")):
        plant.run(1, 60, worn)
        assert (plant.record.status["class"], plant.record.state) == (name, "ok")
    assert plant.kinds == ["drift", "deploy"]
