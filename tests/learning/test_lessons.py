"""Learning with no host, on the simulated machine."""

from dataclasses import replace

import numpy as np
import pytest

from driftlet.device import Device
from driftlet.device.board import Board
from driftlet.device.learner import Learner
from driftlet.train.learnt import adopt_learnt
from support.lesson import Pupil, ram_for
from support.link import Flash
from support.story import CHANGE, Story, first_model

STORY, TABLE = Story(), Story("table", 6, None)
NAMES = ("healthy", "worn")


def both(condition, count=40, story=STORY):
    return story.both_classes(condition, count), np.repeat(NAMES, count)


def pupil_of(story=STORY, **options):
    return Pupil(first_model(story), **options)


@pytest.mark.parametrize("story", [STORY, TABLE], ids=["signal", "table"])
def test_a_learnt_concept_is_quiet_alarms_elsewhere_and_is_recalled(story):
    pupil = pupil_of(story)
    assert pupil.teach(*both(1, story=story)) == "started"
    assert pupil.events() == ["drift", "deploy"]
    assert (pupil.board.state.episode, pupil.learner.state.count) == (0, 0)
    for name in NAMES:
        names, events = pupil.run(story.windows(1, 1500, 1, name == "worn"))
        assert np.mean(names == name) > 0.99
        assert events == []
    assert pupil.run(story.windows(0, 2 * CHANGE))[1] == ["drift", "recall"]
    assert pupil.device.info().concept_id == 0
    assert pupil.run(story.windows(1, 2 * CHANGE, 2))[1] == ["drift", "recall"]
    pupil.board.reset()
    assert (pupil.device.info().source, pupil.device.info().concept_id) == ("slot-0", 1)
    assert pupil.run(story.windows(2, 4 * CHANGE))[1][-1] == "drift"


def test_an_unlabelled_class_raises_drift_and_its_labels_extend_the_concept():
    pupil = pupil_of()
    assert pupil.teach(STORY.windows(1, 30), "healthy") == "started"
    pupil.events()
    assert pupil.run(STORY.windows(1, CHANGE, worn=True))[1] == ["drift"]
    assert pupil.teach(STORY.windows(1, 30, 1, worn=True), "worn") == "extended"
    windows, truth = both(1, 300)
    names, events = pupil.run(windows)
    assert (events, pupil.device.info().concept_id) == (["deploy"], 1)
    assert np.mean(names == truth) > 0.99


def test_a_new_class_joins_a_trained_concept_which_keeps_its_own():
    pupil = pupil_of()
    assert pupil.teach(STORY.windows(1, 30), "überlastet") == "extended"
    assert pupil.device.class_names() == [*NAMES, "überlastet"]
    pupil.events()
    windows, truth = both(0, 300)
    names, events = pupil.run(np.concatenate([windows, STORY.windows(1, 300, 1)]))
    assert np.mean(names == [*truth, *["überlastet"] * 300]) > 0.99
    assert events == []


def test_two_speeds_of_one_class_become_two_modes_and_stray_windows_none():
    pupil = pupil_of()
    windows = np.concatenate([STORY.windows(1, 30), STORY.windows(2, 30)])
    assert pupil.teach(np.concatenate([windows, STORY.windows(0, 3) // 8]), "healthy") == "started"
    modes = adopt_learnt(first_model(STORY), pupil.device.read_blob()).model.concepts[1].modes
    assert [len(mode.exemplars) for mode in modes] == [30, 30]


@pytest.mark.parametrize("seed", range(4))
def test_lessons_that_do_no_better_change_nothing(seed):
    flash, random = Flash(), np.random.default_rng(seed)
    pupil = pupil_of(flash=flash.config[0])
    lessons = [
        (both(1, 50)[0], random.choice(NAMES, 100)),
        (STORY.windows(0, 40, seed), "healthy"),
        (STORY.windows(0, 40, seed), "the same thing by another name"),
    ]
    for windows, names in lessons:
        pupil.board.reset()
        pupil.learner.forget()
        assert pupil.teach(windows, names) == "no-better"
        assert pupil.learner.state.count == len(windows)
    assert flash.operations == 0


def test_too_few_labels_wait_for_more():
    pupil = pupil_of()
    assert pupil.learner.finish() == "too-few"
    assert pupil.teach(*both(1, 4)) == "too-few"
    assert pupil.teach(*both(1, 10)) == "started"


def test_a_full_memory_keeps_the_latest_windows_and_the_rare_class():
    pupil = pupil_of(windows=40)
    healthy = STORY.windows(1, 500)
    pupil.label(STORY.windows(1, 10, worn=True), "worn")
    assert pupil.teach(healthy, "healthy") == "started"
    model = first_model(STORY)
    modes = adopt_learnt(model, pupil.device.read_blob()).model.concepts[1].modes
    assert np.array_equal(modes[0].exemplars, model.features.extract(healthy[-30:])[0])
    assert len(modes[1].exemplars) == 10


def test_labels_that_cannot_be_taken_are_refused():
    pupil = pupil_of()
    learner = pupil.learner
    assert not learner.label("healthy")
    pupil.sense(np.zeros_like(STORY.windows(0, 1)[0]))
    assert not learner.label("healthy")
    pupil.sense(STORY.windows(0, 1)[0])
    assert not any(map(learner.label, ["", "x" * 96, "caf\udce9", "\udc80"]))
    assert [learner.label(name) for name in ("a", "b", "a", "c", "d", "worn")] == [True] * 4 + [False, True]
    assert learner.state.count == 1
    assert not Learner(pupil.board, ram_for(first_model(STORY), 4)).label("healthy")
    assert not Learner(Board(None, channels=1), 1 << 16).label("healthy")
    model = first_model(STORY)
    paper = Pupil(replace(model, settings=replace(model.settings, detector="paper")))
    assert paper.teach(*both(1)) == "too-few"


def test_an_update_drops_the_labels():
    pupil = pupil_of()
    pupil.label(*both(1))
    pupil.device.push(STORY.second, 0)
    assert pupil.learner.finish() == "too-few"


def resident(pupil):
    return list(adopt_learnt(first_model(TABLE), pupil.device.read_blob()).ids)


def test_a_full_table_evicts_the_oldest_concept_but_the_first():
    pupil = pupil_of(TABLE)
    for condition in range(1, 10):
        assert pupil.teach(*both(condition, 20, TABLE)) == "started"
    assert resident(pupil) == [0, 3, 4, 5, 6, 7, 8, 9]


def test_short_of_room_exemplars_go_first_then_concepts():
    roomy = pupil_of(TABLE)
    roomy.teach(*both(1, 40, TABLE))
    info, seen = roomy.device.info(), []
    for slot_size in range(-(-(info.model_size + 32) // 64) * 64, 0, -64):
        flash = Flash(slot_size, 64)
        pupil = pupil_of(TABLE, flash=flash.config[0])
        outcome = pupil.teach(*both(1, 40, TABLE))
        seen.append((outcome, resident(pupil), pupil.device.info().model_size == info.model_size))
        assert not flash.abuses
    steps = [step for step, before in zip(seen, [None, *seen], strict=False) if step != before]
    assert steps == [
        ("started", [0, 1], True),
        ("started", [0, 1], False),
        ("started", [1], False),
        ("no-room", [0], False),
    ]

    cramped = pupil_of(TABLE, ram_size=info.ram_needed - 8)
    assert (cramped.teach(*both(1, 40, TABLE)), resident(cramped)) == ("started", [1])


def test_after_a_power_cut_at_any_write_the_old_model_or_the_new_one_boots():
    def taught(cut):
        flash = Flash(8192, 512)
        pupil = pupil_of(TABLE, flash=flash.config[0])
        pupil.teach(*both(1, 10, TABLE))
        old, before = pupil.device.info().model_crc, flash.operations
        flash.cut_after(cut)
        outcome = pupil.teach(*both(2, 10, TABLE))
        running, operations = pupil.device.info(), flash.operations - before
        assert (running.model_crc == old, bool(running.episode)) == (outcome == "flash-failed",) * 2
        flash.restore()
        if outcome == "flash-failed":
            assert set(pupil.run(TABLE.windows(1, 5))[0]) == {"healthy"}
        pupil.board.reset()
        assert not flash.abuses
        assert Device(pupil.board).info().model_crc == running.model_crc
        return outcome, operations

    outcome, operations = taught(10**6)
    assert outcome == "started"
    assert {taught(cut)[0] for cut in range(operations)} == {"flash-failed"}
