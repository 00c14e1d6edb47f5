"""From simulated devices, through the store, to the timeline, the command and the dashboard."""

import json
from pathlib import Path

import numpy as np
import pytest

from driftlet.agent.health import Profiles, check_device
from driftlet.agent.health.profiles import KEEP_DAYS
from driftlet.agent.store import Store, StoreError
from driftlet.dashboard.app import create_app
from driftlet.dashboard.server import admission
from support.link import readings
from support.seasons import STORY, Fleet

FIRST, SECOND = "0000000000000001", "0000000000000002"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as store:
        yield store


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """After 60 days, in which the second device has lost 0.05 dB a day on one channel from day 15."""
    with Store(tmp_path_factory.mktemp("fleet"), create=True) as store:
        fleet = Fleet(store, 2)
        fleet.run(60, lambda number, day: number * 0.05 * max(day - 15, 0))
        yield fleet


def windows(store):
    return check_device(store, FIRST).history.rows.tolist()


def test_a_daily_cycle_is_quiet_and_a_slow_loss_of_gain_is_caught(fleet):
    assert {number for number, _, _ in fleet.told} == {1}
    assert all(day > 25 and entry.urgent for _, day, entry in fleet.told)
    assert any("channel 1 level has crept" in entry.text for _, _, entry in fleet.told)


def test_the_training_data_is_a_reference(fleet):
    healthy, worn = (check_device(fleet.store, name, reference="training") for name in (FIRST, SECOND))
    assert (healthy.verdict, healthy.checked >= 60) == ("fine", True)
    assert {alert.column for alert in worn.alerts if "level" in alert.column} == {"channel 1 level"}


def test_the_command_reads_the_store(fleet, cli):
    folder = Path(fleet.store.name).parent
    alerts = json.loads(cli("health", folder, "--json").stdout)["alerts"]
    assert {alert["device"] for alert in alerts if alert["monitor"] == "creep"} == {SECOND}
    assert "by the day" in cli("health", folder, "--every", "1h").stderr
    assert check_device(fleet.store, FIRST, length=7 * 86_400).history.rows[0] == 6 * fleet.windows


def test_the_dashboard_shows_alerts_and_plots(fleet):
    client = create_app(fleet.store, admission("127.0.0.1", "127.0.0.1", None), 0).test_client()
    assert "has crept" in client.get(f"/devices/{SECOND}/health").text
    assert "0 alerts" in client.get(f"/devices/{FIRST}/health?baseline=training").text
    for column in ("channel 1 level", "class", "the readings", ""):
        assert "<svg" in client.get(f"/devices/{SECOND}/health.svg", query_string={"column": column}).text
    assert client.get(f"/devices/{SECOND}/health.svg?column=other").status_code == 404


def test_silence_is_told_once(store):
    fleet = Fleet(store, 1)
    fleet.run(9, check=False)
    fleet.run(4, lambda number, day: None)
    assert [(day, entry.text) for _, day, entry in fleet.told] == [(9, "On 2026-03-11: no windows for 1 day.")]


def test_what_was_counted_while_the_agent_was_away_is_shared_among_the_days(store):
    fleet = Fleet(store, 1)
    fleet.members[FIRST][0].sense(readings(STORY.windows(0, 301)))
    fleet.now += 3 * 86_400 - 1
    fleet.fetch(FIRST)
    assert windows(store) == [100, 101, 100]


def test_a_failed_store_and_a_reset_count_each_window_once(store, monkeypatch):
    fleet = Fleet(store, 1)
    board, put = fleet.members[FIRST][0], store.put

    def fail_last(table, key, **values):
        if "boot" in values:
            raise StoreError("full")
        put(table, key, **values)

    def sense(count):
        board.sense(readings(STORY.windows(0, count)))
        fleet.now += 60
        fleet.fetch(FIRST)

    with monkeypatch.context() as patch:
        patch.setattr(store, "put", fail_last)
        with pytest.raises(StoreError):
            sense(10)
    sense(20)
    board.reset()
    sense(40)
    assert windows(store) == [70]


def test_profiles_outlast_other_records_and_then_go(store):
    fleet = Fleet(store, 1)
    fleet.run(3, check=False)
    fleet.now += (KEEP_DAYS - 1) * 86_400
    store.prune(90)
    assert len(Profiles(store).days(FIRST)) == 1
    assert np.sum(windows(store)) == fleet.windows
