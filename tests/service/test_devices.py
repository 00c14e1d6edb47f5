"""The right model on the right device."""

import json
from datetime import datetime

import pytest
import sqlalchemy as sa

from driftlet.device.protocol import model_crc
from driftlet.errors import DriftletError
from driftlet.fleet.rollout import Rollouts
from driftlet.model import Model
from support.plant import SECONDS, STORY, Machine, Plant
from support.story import second_model


@pytest.mark.parametrize("boot", [1, 2], ids=["same boot id", "another boot id"])
@pytest.mark.parametrize("moment", ["while it waits", "in the update"])
def test_swapped_cables_send_nothing_to_the_wrong_device(plant, moment, boot):
    (question,), mine, other = plant.drift(), plant.machine, Machine(2, boot=boot)
    other.sense(1, 40)

    def swap():
        if moment == "while it waits" or b" put " in mine.wire.commands[-1]:
            mine.wire.board = other.board

    mine.wire.before_write, plant.tolerated = swap, DriftletError
    plant.answer(question, "normal")
    plant.step()
    plant.step()
    assert (plant.keeper.device.info().device_id, plant.keeper.device.info().source) == (other.id, "built-in")
    assert other.drifted

    other.wire.board = mine.board
    plant.new_keeper("second port", other).step()
    assert (plant.record.port, plant.record.version, mine.drifted) == ("second port", 2, False)


def test_a_second_agent_waits_and_then_takes_over(plant):
    (question,), first = plant.drift(), plant.keeper
    second = plant.new_keeper("elsewhere")
    with pytest.raises(DriftletError, match="being looked after on port"):
        second.step()

    plant.store.devices.renew([first.owner], -1)
    second.step()
    plant.store.questions.answer(question.id, "normal", source="terminal")
    first.wanted.set()
    with pytest.raises(DriftletError, match="taken over"):
        first.step()
    assert plant.machine.commits == 0
    plant.keeper = second
    plant.step()
    assert (plant.kinds, plant.machine.commits) == (["drift", "deploy"], 1)


def test_boards_with_no_id_are_told_apart_by_their_port(tmp_path):
    plant = Plant(tmp_path / "model", Machine(0))
    plant.step()
    plant.keeper.close()
    with pytest.raises(DriftletError, match="set device_id"):
        plant.new_keeper("another port", Machine(0)).step()


def test_an_unknown_model_is_watched_and_replaced_only_on_request(tmp_path, cli):
    plant = Plant(tmp_path / "model", Machine(blob=STORY.second))
    assert plant.drift((2, 120)) == []
    assert (plant.kinds[0], plant.record.state, plant.machine.commits) == ("drift", "unknown-model", 0)
    assert len(plant.told("unknown-model")) == 1
    assert "only watched" in cli("devices", plant.folder).output

    plant.keeper.close()
    assert cli("versions", plant.folder, "--deploy", "current").exit_code == 0
    plant.run(2, 120)
    assert plant.model.blob() == STORY.first
    assert len(plant.waiting) == 1, "its episode goes on"


def test_older_and_pushed_versions_are_recognised(plant):
    second_model(STORY).save(plant.folder)
    plant.step()
    assert (plant.model.blob(), plant.machine.commits) == (STORY.first, 0)
    for change, number in (lambda device: device.push(STORY.second, 0), 2), (lambda device: device.rollback(), 1):
        plant.keeper.close()
        with plant.machine.connect() as device:
            change(device)
        plant.step()
        assert (plant.record.version, plant.record.state) == (number, "ok")


def test_a_board_that_is_flashed_while_the_agent_runs_is_left_alone(plant):
    (question,) = plant.drift()
    plant.machine.wire.board = Machine(blob=STORY.second, boot=7).board
    plant.answer(question, "normal")
    plant.step()
    assert (plant.record.state, plant.machine.commits, plant.kinds[-1]) == ("unknown-model", 0, "reset")


def test_a_model_that_does_not_fit_is_reported_and_not_tried_at_once_again(tmp_path):
    from support.link import Flash

    flash = Flash(slot_size=1024)
    plant = Plant(tmp_path / "model", Machine(flash=flash.config[0]))
    plant.answer(*plant.drift(), "normal")
    plant.run(1, 40)
    assert ["flash" in text for text in plant.told("rejected")] == [True]
    assert plant.record.state == "drifted"


def test_rolling_back_and_saving(plant, cli, tmp_path):
    plant.answer(*plant.drift(), "normal")
    assert cli("versions", plant.folder, "-o", tmp_path / "learnt").exit_code == 0
    learnt = Model.load(tmp_path / "learnt")
    assert learnt.blob() == plant.keeper.device.read_blob()

    sibling = Plant(plant.folder, Machine(2, learnt.blob()))
    sibling.step()
    assert sibling.record.state == "ok"
    assert "choose one with --device" in cli("versions", plant.folder).output
    assert "pump 3" in cli("devices", plant.folder, "--device", plant.machine.id, "--rename", "pump 3").output

    plant.keeper.close()
    assert "as soon as" in cli("versions", plant.folder, "--device", "pump 3", "--rollback").output
    plant.step()
    assert plant.model.blob() == STORY.first
    listed = json.loads(cli("versions", plant.folder, "--device", "pump 3", "--json").output)
    assert (listed["running"], listed["versions"][1]["crc"]) == (1, model_crc(learnt.blob()))
    assert datetime.fromisoformat(listed["versions"][1]["time"]).timestamp() == pytest.approx(plant.now, abs=60)
    assert "nothing came before" in cli("versions", plant.folder, "--device", "pump 3", "--rollback").output


def test_events_from_before_the_agent_get_the_time_of_their_window(plant):
    plant.machine.sense(1, 1000)
    plant.step()
    assert plant.store.events.read()[0].time == pytest.approx(plant.now - 1000 * SECONDS, abs=10 * SECONDS)


def test_a_reset_ends_the_episode_and_keeps_its_question(plant):
    (question,) = plant.drift()
    plant.machine.board.reset()
    plant.run(0, 40)
    assert plant.kinds == ["drift", "reset"]
    assert [episode.outcome for episode in plant.store.episodes.read()] == ["reset"]
    assert plant.waiting == [question]


def test_a_retired_device_is_forgotten_with_every_record_of_it(plant, cli):
    plant.answer(*plant.drift(), "normal")
    other, store = Plant(plant.folder, Machine(2)), plant.store
    other.step()
    other.store.close()
    Rollouts(store, list)()
    store.stories.keep_vigil(store.stories.add("wear", 0, 1, ["belt"], []), plant.machine.id, plant.now + 60)

    def tables_with_it():
        (metadata := sa.MetaData()).reflect(store.engine)
        linked = (table for table in metadata.tables.values() if "device" in table.c)
        return {table.name for table in linked if store.rows(table.select().filter_by(device=plant.machine.id))}

    forget = "devices", plant.folder, "--device", plant.machine.id, "--forget"
    assert "is looking after" in cli(*forget, "--yes").output
    plant.keeper.close()
    assert cli(*forget, input="\n").exit_code == 1
    assert tables_with_it() >= {"events", "versions", "health_days", "fleet_offers", "vigils"}
    assert cli(*forget, input="y\n").exit_code == 0
    assert (tables_with_it(), store.devices.find().id) == (set(), other.machine.id)
