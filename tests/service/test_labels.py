"""Questions, their answers, and taking them back."""

import json

import numpy as np
import pytest

from driftlet.agent.labels import FAULT
from driftlet.agent.policy import Policy
from driftlet.agent.stretches import find_stretches
from driftlet.data import simulate
from driftlet.device.protocol import model_crc
from driftlet.errors import DriftletError
from support.plant import SECONDS, STORY, Machine, Plant

TWO_STATES = (1, 50), (1, 70, True)


def test_each_stretch_gets_one_question_and_the_answers_are_learnt(plant):
    change = plant.now + 20 * SECONDS
    first, second = plant.drift(*TWO_STATES)
    assert first.start == pytest.approx(change, abs=10 * SECONDS)
    assert first.end == pytest.approx(change + 50 * SECONDS, abs=3 * SECONDS)
    assert second.start == pytest.approx(first.end, abs=2 * SECONDS)
    assert first.severity == pytest.approx(12, abs=1.5), "four times the amplitude"
    assert (first.guess, second.guess, first.unit) == ("healthy", "worn", "dB")
    assert "Hz" in first.moved

    plant.answer(first, "normal")
    assert plant.kinds == ["drift"], "it waits for the other answer"
    plant.answer(second, "class", " Cracked  race ")
    assert plant.kinds == ["drift", "deploy"]
    assert plant.model.classes == ("healthy", "worn", "Cracked race")
    for worn, name in ((False, "healthy"), (True, "Cracked race")):
        plant.run(1, 60, worn)
        assert (plant.record.status["class"], plant.record.state) == (name, "ok")
    assert len(plant.store.questions.read()) == 2


@pytest.mark.parametrize("seed", range(4))
def test_stretches_follow_the_machine(rig_model, seed):
    random = np.random.default_rng(seed)
    order, counts = random.permutation(simulate.CLASSES)[: 1 + seed % 3], random.integers(12, 60, 4)
    spells = [(name, count) for name, count in zip([*order, order[0]], counts, strict=False)]
    windows = np.concatenate([simulate.rig(name, 30, count, seed + at) for at, (name, count) in enumerate(spells)])
    truth = np.repeat(*zip(*spells, strict=True))
    stretches = find_stretches(rig_model.features.extract(windows)[0], rig_model.sensor)
    assert len(order) <= len(stretches) <= len(order) + 1
    assert sum(np.unique(truth[stretch], return_counts=True)[1].max() for stretch in stretches) >= 0.97 * len(truth)


def test_a_real_fault_keeps_alarming_and_is_asked_about_once(plant):
    (question,) = plant.drift()
    plant.answer(question, "fault")
    plant.run(1, 800, block=40)
    assert (plant.kinds, plant.waiting, plant.machine.commits) == (["drift"], [], 0)
    plant.run(2, 100)
    assert plant.kinds[:2] == ["drift", "escalate"]
    assert plant.record.state == "drifted"


def test_a_fault_beside_a_normal_stretch_is_not_learnt_with_it(plant):
    normal, fault = plant.drift(*TWO_STATES)
    plant.answer(normal, "normal")
    plant.answer(fault, "fault")
    assert len(plant.model.concepts) == 2
    plant.run(1, 200, True)
    assert plant.machine.drifted
    assert "deploy" not in plant.kinds
    plant.run(1, 100)
    assert not plant.machine.drifted
    plant.run(1, 60, True)
    assert plant.machine.drifted
    assert plant.machine.commits == 1


def test_a_later_answer_cannot_silence_a_fault_until_that_is_undone(plant):
    (fault,) = plant.drift()
    plant.answer(fault, "fault")
    plant.machine.board.reset()
    (again,) = plant.drift()
    plant.answer(again, "normal")
    assert f"silence the real fault of question {fault.id}" in plant.told("rejected")[0]
    assert plant.machine.drifted
    plant.undo(fault)
    plant.run(1, 200)
    assert not plant.machine.drifted


def test_an_answer_may_come_days_late(plant):
    (question,) = plant.drift()
    plant.run(0, 100)
    for _ in range(9):  # more than the loop holds
        plant.run(2, 100, block=50)
        plant.run(0, 100, block=50)
    plant.now += 3 * 86_400
    plant.machine.board.reset()
    plant.restart()
    plant.answer(question, "normal")
    plant.run(1, 60)
    assert plant.kinds[-2:] == ["drift", "recall"]

    others = plant.waiting
    plant.answer(others[0], "class", "worn")
    assert len(others) >= 8
    assert plant.waiting == [], "one answer settles the questions that are like it"


def test_an_answer_is_learnt_before_its_episode_is_crowded_out(tmp_path):
    plant = Plant(tmp_path / "model", policy=Policy(windows_a_label=1))
    first, _ = plant.drift(*TWO_STATES)
    plant.answer(first, "normal")
    for _ in range(8):
        plant.run(0, 100, block=100)
        plant.run(2, 100, block=100)
    plant.run(0, 100, block=100)
    assert plant.record.version == 2


def test_one_question_may_never_be_answered_or_be_answered_later(plant):
    first, second = plant.drift(*TWO_STATES)
    plant.answer(first, "normal")
    plant.now += plant.options.patience + 1
    plant.step()
    assert [concept.verified for concept in plant.model.concepts] == [{0, 1}, {0}]
    plant.run(1, 40, True)
    assert plant.machine.drifted, "what nobody has labelled is not normal"
    plant.answer(second, "class", "worn")
    plant.run(1, 100, True)
    assert not plant.machine.drifted
    assert [concept.verified for concept in plant.model.concepts] == [{0, 1}, {0, 1}]


def test_an_undone_answer_is_forgotten_and_later_ones_are_kept(plant):
    (wrong,) = plant.drift()
    plant.answer(wrong, "class", "oops")
    plant.run(2, 120)
    plant.answer(*plant.waiting, "normal")
    assert plant.record.version == 3

    assert plant.undo(wrong).state == "done"
    assert b"oops" not in plant.keeper.device.read_blob()
    assert len(plant.model.concepts) == 2
    plant.run(2, 100)
    assert not plant.machine.drifted
    plant.run(1, 60)
    assert plant.machine.drifted
    assert wrong.id in [question.id for question in plant.waiting]
    with pytest.raises(DriftletError, match="undone"):
        plant.store.versions.deploy(plant.machine.id, 3)


def test_the_other_flash_slot_does_not_bring_an_undone_answer_back(plant):
    (wrong,) = plant.drift()
    plant.answer(wrong, "class", "oops")
    plant.undo(wrong)
    plant.keeper.close()
    with plant.machine.connect() as device:
        assert device.rollback().model_crc != model_crc(STORY.first)
    plant.step()
    assert plant.keeper.device.read_blob() == STORY.first


def test_changing_an_answer_to_a_fault_takes_the_concept_back(plant):
    (question,) = plant.drift()
    plant.answer(question, "normal")
    plant.answer(question, "fault")
    plant.run(1, 60)
    assert plant.machine.drifted
    assert plant.model.blob() == STORY.first


def test_an_answer_belongs_to_one_device(plant, tmp_path):
    other = Plant(tmp_path / "model", Machine(2))
    (mine,), (theirs,) = plant.drift(), other.drift()
    plant.answer(mine, "normal")
    other.run(1, 40)
    assert [question.id for question in other.waiting] == [theirs.id]
    assert (plant.machine.commits, other.machine.commits) == (1, 0)


@pytest.mark.parametrize(("label", "kinds"), [("healthy", ["drift", "deploy"]), (FAULT, ["drift"])])
def test_a_label_source_can_be_plugged_in(tmp_path, label, kinds):
    times = []

    class Logbook:
        def answer(self, question):
            times.extend(sample.time for sample in question.samples)
            return {sample.index: label for sample in question.samples}

    plant = Plant(tmp_path / "model", labels=Logbook())
    start = plant.now
    assert plant.drift((1, 200)) == []
    assert plant.kinds == kinds
    assert start + 20 * SECONDS <= min(times) < max(times) <= plant.now


def test_the_label_command(plant, cli):
    first, second = plant.drift(*TWO_STATES)
    assert "The model guesses worn" in cli("label", plant.folder, "--list").output
    assert "add --new" in cli("label", plant.folder, first.id, "helthy").output
    assert "no question 99" in cli("label", plant.folder, 99, "healthy").output
    assert "no answer to undo" in cli("label", plant.folder, first.id, "--undo").output

    typed = ["2", "undo", "n", "typo", "no", "loose belt", "y"]
    assert "Waiting for an answer: 0" in cli("label", plant.folder, input="\n".join(typed) + "\n").output
    assert "undo that first" in cli("label", plant.folder, first.id, "WORN").output
    plant.step()
    assert plant.model.classes == ("healthy", "worn", "loose belt")

    plant.keeper.close()
    assert "as soon as the agent" in cli("label", plant.folder, second.id, "--undo").output
    assert cli("label", plant.folder, second.id, "WORN").exit_code == 0
    plant.step()
    assert plant.model.classes == ("healthy", "worn")
    listed = json.loads(cli("label", plant.folder, "--all", "--json").output)["questions"]
    assert [question["answer"]["label"] for question in listed] == ["healthy", "worn"]
