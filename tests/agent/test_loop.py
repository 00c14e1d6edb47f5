"""The agent, through `replay`."""

import json
from dataclasses import replace

import numpy as np
import pytest

import driftlet
from driftlet.agent import gate
from driftlet.agent.policy import Policy
from driftlet.agent.replay import replay
from driftlet.data import join, simulate
from driftlet.train.retrain import Proposal
from support.machines import hum, labelled, story


@pytest.fixture(scope="module")
def abab():
    return join(*(simulate.condition(speed, 300, seed=10 + at) for at, speed in enumerate((10, 30, 10, 30)))).load()


def test_the_command_retrains_once_recalls_twice_and_is_blind(cli, rig_model, abab, tmp_path):
    def run(windows, labels):
        np.savez(tmp_path / "stream.npz", x=windows, y=labels)
        return json.loads(cli("replay", tmp_path / "model", tmp_path / "stream.npz", "--json").stdout)

    def files():
        return {path: path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file()}

    rig_model.save(tmp_path / "model")
    before, result = files(), run(abab.windows, abab.labels)
    said = [event for event in result["events"] if event["kind"] not in ("anomaly", "escalate")]
    assert [event["kind"] for event in said] == ["drift", "deploy", "drift", "recall", "drift", "recall"]
    assert all(0 <= event["index"] - start < 15 for event, start in zip(said[::2], (300, 600, 900), strict=True))
    assert said[0]["index"] <= min(result["labelled"]) <= max(result["labelled"]) <= said[1]["index"]
    assert len(result["labelled"]) <= 100
    assert np.mean(np.array(result["predictions"][950:]) == abab.labels[950:]) > 0.95
    assert files() == before

    scrambled = np.random.default_rng(0).permutation(abab.labels)
    scrambled[result["labelled"]] = abab.labels[result["labelled"]]
    again = run(abab.windows[:950], scrambled[:950])
    assert again["predictions"] == result["predictions"][:950]
    assert again["events"] == [event for event in result["events"] if event["index"] < 950]


def test_a_table_with_mixed_classes_is_learnt_and_recalled():
    def rows(count, seed, shift):
        random = np.random.default_rng(seed)
        classes = random.integers(3, size=count)
        return random.normal(size=(count, 12)) + 6 * np.eye(12)[classes] + shift, classes

    model = driftlet.fit(*rows(600, 0, 0))
    spells = [rows(400, 1 + at, shift) for at, shift in enumerate((0, np.linspace(-5, 5, 12)) * 2)]
    result = driftlet.replay(model, *map(np.concatenate, zip(*spells, strict=True)))
    assert story(result)[-4:] == ["drift", "recall", "drift", "recall"]
    assert len(result.model.concepts) == 2
    assert result.accuracy > 0.95


def test_late_labels_deploy_late(hum_model):
    result = driftlet.replay(hum_model, *labelled(("normal", hum(900, seed=1, gain_db=6))), label_delay=300)
    assert story(result) == ["drift", "deploy"]
    assert result.indexes("deploy")[0] > 600


def test_labels_that_come_after_the_episode_are_still_learnt(hum_model):
    spells = [
        ("normal", hum(count, seed, gain_db=db)) for seed, (count, db) in enumerate([(100, 6), (500, 0), (99, 6)])
    ]
    assert story(driftlet.replay(hum_model, *labelled(*spells), label_delay=300)) == [
        "drift",
        "dismiss",
        "drift",
        "recall",
    ]


def test_labels_that_start_late_are_asked_for_again(hum_model):
    stream = labelled(("", hum(300, seed=1, gain_db=6)), ("normal", hum(1500, seed=2, gain_db=6)))
    assert story(driftlet.replay(hum_model, *stream)) == ["drift", "deploy"]


def test_a_label_may_name_a_new_class(hum_model):
    result = driftlet.replay(hum_model, *labelled(("loose", hum(200, seed=1, tone=60)), ("normal", hum(200, seed=2))))
    assert story(result) == ["drift", "deploy"]
    assert result.predictions[100:] == ["loose"] * 100 + ["normal"] * 200


def test_conditions_may_change_again_in_mid_collection(hum_model):
    stream = labelled(("normal", hum(40, seed=1, gain_db=8)), ("normal", hum(600, seed=2, tone=60, gain_db=-8)))
    result = driftlet.replay(hum_model, *stream)
    assert story(result) == ["drift", "deploy"]
    assert len(result.model.concepts[1].modes) == 2


def test_a_return_in_mid_collection_is_not_learnt_into_the_new_concept(hum_model):
    spells = [("normal", hum(count, seed, gain_db=db)) for seed, (count, db) in enumerate([(50, 8), (300, 0), (99, 8)])]
    result = driftlet.replay(hum_model, *labelled(*spells))
    assert len(result.model.concepts[-1].modes) == 1
    assert 350 <= result.indexes("drift")[-1] < 360


@pytest.mark.parametrize("budget", [0, 30])
def test_the_budget_is_kept(hum_model, budget):
    stream = labelled(*(("normal", hum(300, seed=at, gain_db=6 * at)) for at in range(1, 4)))
    result = driftlet.replay(hum_model, *stream, budget=budget)
    assert len(result.labelled) == budget
    assert len(result.indexes("deploy")) == bool(budget)


def test_a_full_table_evicts_the_least_recent_and_the_host_sends_it_back(hum_model):
    spells = [("normal", hum(200, seed=at, tone=tone)) for at, tone in enumerate((40, 60, 80, 40))]
    result = replay(hum_model, driftlet.from_arrays(*labelled(*spells)), Policy(concepts=3))
    assert story(result) == ["drift", "deploy"] * 4
    assert [event["concept"] for event in result.events if event["kind"] == "deploy"] == [1, 2, 3, 1]
    assert max(result.labelled) < 600
    assert result.model.resident == (0, 3, 1)


def test_the_host_forgets_the_concept_that_is_most_like_the_others(hum_model):
    conditions = [{"tone": 90, "tone_db": 20}, {"tone": 40}, {"tone": 60}, {"tone": 80}, {"tone": 90, "tone_db": 20}]
    spells = [("normal", hum(130, seed=at, **condition)) for at, condition in enumerate(conditions)]
    result = replay(hum_model, driftlet.from_arrays(*labelled(*spells)), Policy(concepts=2, remembered=4))
    assert [event["concept"] for event in result.events if event["kind"] == "deploy"] == [1, 2, 3, 2, 1]
    assert max(result.labelled) < 4 * 130
    assert [concept.id for concept in result.model.concepts] == [0, 1, 2, 3]


def test_the_gate_stops_a_model_learnt_from_wrong_labels(rig_model, abab):
    labels = np.random.default_rng(0).permutation(abab.labels)
    assert story(driftlet.replay(rig_model, abab.windows[300:600], labels[300:600])) == ["drift"]


def test_the_gate_wants_better_on_new_data_and_no_worse_on_old(two_concept_model, abab):
    model = two_concept_model
    rows, _ = model.features.extract(abab.windows[300:400])
    classes = np.array([model.classes.index(label) for label in abab.labels[300:400]])
    first, second = model.concepts
    *hidden, last = first.head.layers
    muddled = replace(first.head, layers=(*hidden, replace(last, weights=last.weights[::-1], bias=last.bias[::-1])))
    forgetful = replace(model, concepts=(replace(first, head=muddled), second))
    assert gate.judge(model, 0, Proposal(model, 1), rows, classes).passed
    assert "no better" in gate.judge(model, 1, Proposal(model, 1), rows, classes).reason
    assert "worse on what concept 0" in gate.judge(model, 0, Proposal(forgetful, 1), rows, classes).reason


def test_the_demo_detects_retrains_once_and_recalls_twice(cli):
    output = cli("demo").stdout
    assert "socket://127.0.0.1" in output
    assert "without labels: 3 of 3. Retrained: 1," in output
    assert "Recalled on the device: 2." in output
