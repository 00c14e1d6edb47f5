"""The host takes up what a device learnt."""

from dataclasses import replace

import numpy as np
import pytest

import driftlet
from driftlet.core.monitor import CoreMonitor
from driftlet.device import Device
from driftlet.device.learner import Learner
from driftlet.model import Model, Recipe
from driftlet.train.learnt import ForeignBlobError, adopt_learnt
from driftlet.train.retrain import retrain
from support.lesson import Pupil, ram_for
from support.plant import Plant
from support.story import Story, first_model, second_model

STORY = Story()
NAMES = np.repeat(["healthy", "worn"], 30)


def rows_of(windows):
    return first_model(STORY).features.extract(windows)[0]


def test_nothing_is_lost_and_the_host_can_go_on():
    pupil = Pupil(first_model(STORY))
    lessons = [STORY.both_classes(1, 30), STORY.windows(2, 20)]
    assert [pupil.teach(lessons[0], NAMES), pupil.teach(lessons[1], "racing")] == ["started", "extended"]
    blob = pupil.device.read_blob()
    adoption = adopt_learnt(first_model(STORY), blob)
    model = Model.from_bytes(adoption.model.to_bytes())
    assert (adoption.learnt, model.resident, model.classes) == ((1,), (0, 1), ("healthy", "worn", "racing"))
    exemplars = np.vstack([mode.exemplars for mode in model.concepts[1].modes])
    assert np.array_equal(exemplars, rows_of(np.concatenate(lessons)))
    windows = np.concatenate([STORY.both_classes(1, 400), STORY.windows(2, 400, 1)])
    theirs, ours = (CoreMonitor(each, 1).run(windows) for each in (blob, model.blob()))
    for field in ("class_index", "drifted", "concept_id"):
        assert np.array_equal(theirs[field], ours[field])
    assert adopt_learnt(model, blob).learnt == ()

    rows = rows_of(STORY.both_classes(2, 60)[60:])
    further = retrain(model, 1, rows, np.ones(60, int), np.zeros(60, bool))
    assert np.mean(further.model.concepts[further.concept_id].classify(rows) == 1) > 0.95


def test_an_id_and_a_class_that_the_host_has_given_out_meanwhile_are_renumbered():
    pupil = Pupil(first_model(STORY))
    assert pupil.teach(STORY.both_classes(2, 30), np.repeat(["healthy", "loose"], 30)) == "started"
    newer = replace(second_model(STORY), classes=("healthy", "worn", "bent"))
    adoption = adopt_learnt(newer, pupil.device.read_blob())
    assert (adoption.ids, adoption.model.concepts[1]) == ({0: 0, 1: 2}, newer.concepts[1])
    named = adoption.model.concepts[2].classify(rows_of(STORY.windows(2, 50, worn=True)))
    assert {adoption.model.classes[index] for index in named} == {"loose"}


def test_a_blob_of_other_descent_is_refused():
    for blob in (STORY.second, Story("table", 6, None).first):
        with pytest.raises(ForeignBlobError):
            adopt_learnt(first_model(STORY), blob)


@pytest.mark.parametrize("watched", [False, True])
def test_the_agent_adopts_a_lesson(tmp_path, monkeypatch, watched):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    plant = Plant(tmp_path / "model")
    learner = Learner(plant.machine.board, ram_for(first_model(STORY), 100))
    if watched:
        plant.drift()
    for _ in range(30):
        plant.machine.sense(1, 1)
        learner.label("healthy")
    assert learner.finish() == "started"
    plant.run(1, 100)
    assert len(plant.model.concepts) == 2
    assert plant.store.versions.get(plant.machine.id).reason == "concept 1 learnt on the device"
    assert (plant.kinds, plant.waiting, plant.machine.commits) == (["drift", "deploy"], [], 1)
    plant.restart()
    plant.run(2, 120)
    plant.answer(plant.waiting[0], "normal", "healthy")
    plant.run(2, 200)
    assert (len(plant.model.concepts), plant.machine.drifted) == (3, False)
    plant.store.close()


def test_pull_saves_a_version_once(cli, tmp_path, monkeypatch):
    first_model(STORY).save(tmp_path / "model")
    pupil = Pupil(first_model(STORY))
    pupil.teach(STORY.both_classes(1, 30), NAMES)
    monkeypatch.setattr(Device, "open", lambda *_: Device(pupil.board))
    outputs = [cli("pull", tmp_path / "model", "--port", "loop://").output for _ in range(2)]
    assert "version 2" in outputs[0]
    assert "knows nothing" in outputs[1]
    assert len(Model.load(tmp_path / "model").concepts) == 2


def test_push_drops_no_lesson_unless_told_to(cli, tmp_path, monkeypatch):
    def push(folder, *options):
        return cli("push", tmp_path / folder, "--port", "loop://", *options)

    pupil = Pupil(first_model(STORY))
    monkeypatch.setattr(Device, "open", lambda *_: Device(pupil.board))
    first_model(STORY).save(tmp_path / "model")
    driftlet.fit(STORY.windows(2, 100), recipe=Recipe(steps=10)).save(tmp_path / "other")
    pupil.teach(STORY.both_classes(1, 30), NAMES)
    learnt = pupil.device.read_blob()
    for folder in ("model", "other"):
        assert "Keep it with `driftlet pull`" in push(folder).stderr
    assert Device(pupil.board).read_blob() == learnt
    assert push("model", "--replace-learnt").exit_code == 0
    assert Device(pupil.board).read_blob() == STORY.first

    assert Device(pupil.board).rollback().model_size == len(learnt)
    cli("pull", tmp_path / "model", "--port", "loop://")
    assert push("model").exit_code == 0
