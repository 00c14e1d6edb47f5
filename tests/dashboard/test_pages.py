import html
import re
import sys
import time

import pytest

import driftlet
from driftlet.agent.store import tables
from driftlet.dashboard import pages
from driftlet.dashboard.app import create_app
from driftlet.dashboard.server import admission
from support.plant import Machine, Plant
from support.stocked import add_device, add_episode, add_history

FEATURE = """
from flask import Blueprint
from driftlet.dashboard.feature import Feature, Item, Link

blueprint = Blueprint("gossip", __name__)
blueprint.add_url_rule("/gossip", "page", lambda: "its own page")
feature = Feature(
    blueprint,
    menu=Link("Gossip", "gossip.page"),
    timeline_items=lambda device, start, end: [Item({0}, "rumour", "new grease")] * (start <= {0} < end),
    episode_items=lambda episode: [Item(episode.start, "rumour", "a loose bolt")],
)
"""


def timeline_pages(client, path):
    while path:
        yield (text := client.get(path).text)
        older = re.search(r'href="([^"]*)">Older', text)
        path = older and html.unescape(older[1])


def test_a_large_fleet_is_paged_with_the_pressing_devices_first(client, store):
    with store.transaction():
        for number in range(120):
            add_device(store, f"d{number}", f"pump {number}", "drifted" if number == 77 else "ok", 3e5 * (number == 99))

    def names(query):
        return [int(number) for number in re.findall(r">pump (\d+)<", client.get(f"/?{query}").text)]

    assert names("") == [77, 99, *range(48)]
    assert sorted(number for page in (1, 2, 3) for number in names(f"page={page}")) == list(range(120))
    assert (names("state=stale"), names("find=PUMP 10")) == ([99], [10, *range(100, 110)])
    assert "Last heard 3 days ago" in client.get("/devices/d99").text


def test_paging_back_shows_each_entry_once_with_those_of_other_features(store, rig_model, tmp_path, monkeypatch):
    (tmp_path / "gossip.py").write_text(FEATURE.format(time.time() - 50 * 86_400))
    monkeypatch.setattr(pages, "__path__", [*pages.__path__, str(tmp_path)])
    client = create_app(store, admission("localhost", "127.0.0.1", None), 0).test_client()
    del sys.modules[f"{pages.__name__}.gossip"]
    add_device(store, "a")
    add_device(store, "b")
    add_history(store, ["a", "b"], 30, 250)
    episode, _ = add_episode(store, "a", rig_model)
    store.timeline.add(None, "story", "for everyone", source="text")

    text = "".join(timeline_pages(client, "/devices/a/timeline"))
    assert [int(number) for number in re.findall(r"entry (\d+)\.", text)] == list(range(1, 251))
    assert (text.count("new grease"), text.count("for everyone")) == (1, 1)
    assert ">rumour<" in client.get("/devices/a/timeline.svg?span=3 months").text
    assert "a loose bolt" in client.get(f"/episodes/{episode}").text
    assert ('href="/gossip"' in text, client.get("/gossip").text) == (True, "its own page")


def test_a_refused_answer_says_why_and_changes_nothing(client, store, rig_model):
    add_device(store, "a")
    _, question = add_episode(store, "a", rig_model)

    def answer(**form):
        return client.post(f"/questions/{question}/answer", data=form, follow_redirects=True).text

    assert "A class needs a name" in answer(label="  ")
    assert "no kind of answer" in answer(kind="maybe")
    assert "is answered: a real fault" in answer(kind="fault")
    assert "undo that first" in answer(label="healthy")
    assert store.questions.standing(question).kind == "fault"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *(
            (path, 404)
            for path in ("/devices/z", "/episodes/9", f"/episodes/{10**30}", "/devices/a/model/1/9/modes.svg")
        ),
        ("/episodes/1/spectrum.svg?question=99", 404),
        *(
            (f"/{path}", 200)
            for path in (f"timeline?before={10**30}&until=nan", "?page=-4&state=x", "questions?page=x")
        ),
        *((f"/devices/bare{tab}", 200) for tab in ("", "/model", "/details", "/episodes", "/timeline.svg?span=x")),
    ],
)
def test_odd_requests_and_a_device_that_has_said_nothing(client, store, rig_model, path, status):
    add_device(store, "a")
    add_episode(store, "a", rig_model)
    store.devices.claim("bare", "agent", 1)
    assert client.get(path).status_code == status


def test_a_broken_store_is_one_line(client, store):
    with store.transaction() as connection:
        tables.alerts.drop(connection)
    response = client.get("/timeline")
    assert (response.status_code, "check that it can be reached" in response.text) == (503, True)


def test_a_regressions_value_comes_from_the_device_to_the_pages(tmp_path, humidity_model):
    humidity_model.save(tmp_path / "model")
    plant, row = Plant(tmp_path / "model", Machine(blob=humidity_model.blob())), [21.5, 1009.0]
    with plant.store as store:
        plant.machine.board.sense_values(row)
        plant.step()
        value = plant.record.status["value"]
        assert value == pytest.approx(driftlet.Monitor(humidity_model).update(row).value, abs=0.01)
        client = create_app(store, admission("127.0.0.1", "127.0.0.1", None), 0).test_client()
        assert f"<td>humidity {value}</td>" in client.get("/").text
        assert f"<dt>humidity</dt><dd>{value}</dd>" in client.get(f"/devices/{plant.machine.id}").text
