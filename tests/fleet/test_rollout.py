"""A concept goes from one device to others."""

import shutil
from dataclasses import replace

import pytest

from driftlet.device.protocol import model_crc
from driftlet.fleet.offer import UnsuitableError, graft
from driftlet.fleet.rollout import PROBATION, Rollouts
from support.plant import STORY, Machine, Plant
from support.story import first_model, second_model


class Works:
    """Devices 2 and up share the store of a first one, which has been taught condition 1."""

    def __init__(self, folder):
        self.plants = [Plant(folder, Machine(number), health=False) for number in (2, 3, 4)]
        self.store = self.plants[0].store
        self.rollouts = Rollouts(self.store, lambda: [plant.keeper.owner for plant in self.plants])

    def run(self, *conditions, windows=60):
        for _ in range(windows // 60):
            self.rollouts()
            for plant, condition in zip(self.plants, conditions, strict=False):
                plant.step()
                plant.run(condition, 60, block=60)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    donor = Plant(tmp_path_factory.mktemp("donor") / "model", health=False)
    (question,) = donor.drift()
    donor.answer(question, "class", "healthy")
    assert len(donor.model.concepts) == 2
    donor.store.close()
    return donor, question


@pytest.fixture
def works(taught, tmp_path):
    made = Works(shutil.copytree(taught[0].folder, tmp_path / "model"))
    for plant, condition in zip(made.plants, (1, 1, 2), strict=True):
        assert plant.drift((condition, 120))
    yield made
    for plant in made.plants:
        plant.store.close()


def sizes(works):
    return [len(plant.model.concepts) for plant in works.plants]


def test_a_concept_reaches_a_canary_then_those_it_suits_and_leaves_with_its_answer(works, taught):
    canary, second, other = works.plants
    works.run(1, 1, windows=180)
    assert sizes(works) == [2, 1, 1]
    assert (canary.kinds, canary.waiting) == (["drift", "recall"], [])
    works.run(1, 1, 2, windows=PROBATION + 120)
    assert sizes(works) == [2, 2, 1]
    assert (second.machine.drifted, second.waiting, second.machine.board.class_name()) == (False, [], "healthy")
    assert other.machine.drifted
    assert any("not what it knows" in text for text in other.told("note"))

    donor = Plant(canary.folder, taught[0].machine, health=False)
    donor.store.devices.renew([taught[0].keeper.owner], -1)
    donor.undo(taught[1])
    donor.store.close()
    works.run(1, 1)
    assert [model_crc(plant.model.blob()) for plant in works.plants] == [model_crc(STORY.first)] * 3


def test_a_canary_that_drifts_is_rolled_back_and_nobody_follows(works):
    canary, second, _ = works.plants
    works.run(1, 1, windows=120)
    assert sizes(works) == [2, 1, 1]
    works.run(2, 1, windows=PROBATION + 240)
    assert sizes(works) == [1, 1, 1]
    assert "rolled back: the device is in drift" in canary.told("rollout")[-1]
    assert (second.machine.commits, len(second.waiting)) == (0, 1)


def test_the_gate_respects_the_devices_own_faults_and_classes():
    model, donor = first_model(STORY), second_model(STORY)
    rows, _ = model.features.extract(STORY.windows(1, 100))
    assert graft(model, 0, rows, [], donor, 1)[0].concept_id == 1
    with pytest.raises(UnsuitableError, match="real fault"):
        graft(model, 0, rows, [rows], donor, 1)
    with pytest.raises(UnsuitableError, match="other classes"):
        graft(replace(model, classes=("healthy", "loose")), 0, rows, [], donor, 1)
    swapped = tuple(replace(mode, class_index=1 - mode.class_index) for mode in donor.concepts[1].modes)
    own = replace(donor, concepts=(donor.concepts[0], replace(donor.concepts[1], modes=swapped)))
    with pytest.raises(UnsuitableError, match="another class"):
        graft(own, 0, rows, [], donor, 1)
