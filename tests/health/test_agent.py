"""Profiles in the running agent."""

import queue
import time

import pytest

from driftlet.agent.health import Profiles, check_device, checker
from driftlet.agent.service import Service
from driftlet.agent.store import Store
from support.plant import STORY, Plant
from support.seasons import Fleet
from support.story import second_model


def totals(plant):
    plant.now += 60
    plant.step()
    days = Profiles(plant.store).days(plant.machine.id).values()
    keys = {key for day in days for key in day}
    return {key: sum(sum(day[key][0]) for day in days if key in day) for key in keys if key.startswith(("le", "la"))}


@pytest.fixture
def plant(tmp_path):
    made = Plant(tmp_path / "model")
    yield made
    made.store.close()


def test_a_killed_agent_counts_each_window_once(plant):
    plant.step()
    plant.run(0, 50)
    for _ in range(2):
        plant.restart()
        plant.run(0, 25)
    assert sorted(totals(plant).values()) == [100, 100]


def test_an_update_starts_new_latents_and_the_levels_go_on(plant):
    plant.step()
    plant.run(0, 40)
    model = second_model(STORY)
    plant.keeper.device.push(model.blob(), 1)
    plant.store.versions.add(plant.machine.id, model, "by hand")
    plant.restart()
    plant.step()
    plant.run(1, 30)
    shared = model.concepts[0].encoder is model.concepts[1].encoder
    assert sorted(totals(plant).values()) == ([70, 70] if shared else [30, 40, 70])


def test_it_can_be_turned_off(tmp_path):
    plant = Plant(tmp_path / "model", health=False)
    plant.run(0, 20)
    with plant.store:
        assert check_device(plant.store, plant.machine.id) is None


def test_an_alert_goes_out_through_the_channels(tmp_path, monkeypatch):
    class Channel:
        name, sent = "test", queue.Queue()
        send = sent.put

    monkeypatch.setattr(checker, "_SETTLING", 0)
    with Store(tmp_path / "agent.db", create=True) as store:
        fleet = Fleet(store, 1)
        fleet.run(12, lambda number, day: 6 * (day == 11), check=False)
        fleet.model.save(tmp_path / "model")
        start = time.monotonic() - fleet.now
        store.clock = lambda: time.monotonic() - start
        with Service(tmp_path / "model", store, channels=[Channel()]):
            record = Channel.sent.get(timeout=120)
    assert record["kind"] == "health"
    assert "On 2026-03-13: the mean of channel 1 level is" in record["text"]
