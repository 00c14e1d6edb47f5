"""Stories in the agent and the dashboard, with a simulated machine."""

from datetime import datetime, timedelta

import pytest

from driftlet.dashboard.app import create_app
from driftlet.dashboard.server import admission
from driftlet.device import RefusedError
from support.link import readings
from support.plant import STORY, Plant

DAY = 86_400
USUAL, SENSITIVE = 1e7, 1e5


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path / "model")
    plant.step()
    yield plant
    plant.store.close()


def wait(plant, seconds=10):
    """Gives the setting that the board then runs."""
    plant.now += seconds
    plant.step()
    return plant.model.settings.quiet_windows


def story(plant, days_ago=3, term="grinding"):
    start = plant.now - days_ago * DAY
    return plant.store.stories.add("bearing failure", start, start + 7 * DAY, [term], ["<b>It grinds</b>"])


def vigil(plant, days=1, factor=100, term="grinding"):
    plant.store.stories.keep_vigil(story(plant, term=term), plant.machine.id, plant.now + days * DAY, factor)


def test_it_survives_a_restart_and_lapses_by_itself(plant):
    first = plant.model.blob()
    vigil(plant)
    assert wait(plant) == SENSITIVE
    plant.restart()
    assert wait(plant) == SENSITIVE
    plant.restart()
    assert wait(plant, DAY) == USUAL
    assert plant.model.blob() == first
    assert (plant.record.version, plant.machine.commits, len(plant.told("sensitivity"))) == (1, 2, 2)


def test_a_small_change_is_found_sooner(tmp_path):
    def delay(sensitive):
        plant = Plant(tmp_path / str(sensitive))
        plant.step()
        if sensitive:
            vigil(plant)
        wait(plant)
        plant.run(0, 30)
        for count, window in enumerate((1.25 * STORY.windows(0, 300, 50)).astype("int16")):
            plant.machine.board.sense(readings(window[None]))
            if plant.machine.drifted:
                return count
        return 300

    assert delay(True) < delay(False)


def test_the_keenest_vigil_counts_and_they_do_not_compound(plant):
    vigil(plant, days=2)
    vigil(plant, days=1, factor=1000, term="hot")
    assert [wait(plant), wait(plant, DAY), wait(plant, DAY)] == [1e4, SENSITIVE, USUAL]


def test_an_open_episode_is_left_alone_and_a_retrained_model_lapses_too(plant):
    vigil(plant)
    wait(plant)
    (question,) = plant.drift()
    assert wait(plant, 2 * DAY) == SENSITIVE
    assert (plant.machine.drifted, plant.kinds[-1]) in ((True, "drift"), (True, "escalate"))
    plant.answer(question, "normal")
    assert wait(plant) == USUAL
    assert (len(plant.model.concepts), plant.machine.drifted) == (2, False)
    plant.undo(question)
    assert wait(plant) == USUAL
    assert len(plant.model.concepts) == 1


def test_an_episode_that_opens_during_the_update_goes_on(plant, monkeypatch):
    push = plant.keeper.device.push

    def late(*arguments, **options):
        plant.machine.sense(1, 60)
        return push(*arguments, **options)

    monkeypatch.setattr(plant.keeper.device, "push", late)
    vigil(plant)
    assert wait(plant) == SENSITIVE
    plant.run(1, 120)
    assert plant.machine.drifted
    assert plant.kinds.count("drift") == 1
    assert plant.waiting


def test_a_rollback_during_a_vigil_goes_back_a_lesson(plant):
    plant.answer(plant.drift()[0], "normal")
    vigil(plant)
    assert (wait(plant), len(plant.model.concepts)) == (SENSITIVE, 2)
    plant.store.versions.roll_back(plant.machine.id)
    assert (wait(plant), len(plant.model.concepts)) == (SENSITIVE, 1)


def test_a_refusal_is_told_once(plant, monkeypatch):
    def refuse(*arguments, **options):
        raise RefusedError("the model", "flash")

    monkeypatch.setattr(plant.keeper.device, "push", refuse)
    vigil(plant)
    assert [wait(plant), wait(plant, 4000)] == [USUAL, USUAL]
    assert len(plant.told("rejected")) == 1


def test_the_dashboard_shows_stories_and_starts_and_ends_a_vigil(plant):
    number, _ = story(plant), story(plant, 60, "ancient")
    episode = plant.drift()[0].episode
    client = create_app(plant.store, admission("127.0.0.1", "127.0.0.1", None), 0).test_client()
    for path in ("/timeline", "/stories", f"/devices/{plant.machine.id}/timeline"):
        assert "about grinding" in client.get(path).text
    causes = client.get(f"/episodes/{episode}").text
    assert ("Possible causes" in causes, "grinding" in causes, "ancient" in causes) == (True, True, False)
    assert client.post(f"/stories/{number}/vigil", data={"days": "9999"}).status_code == 400
    client.post(f"/stories/{number}/vigil", data={"days": "7", "device": ""})
    page = client.get(f"/stories/{number}").text
    assert ("End now" in page, "<b>It" in page) == (True, False)
    assert [found.until for found in plant.store.stories.vigils()] == [plant.now + 7 * DAY]
    client.post(f"/stories/{number}/vigil/{plant.machine.id}/end")
    assert plant.store.stories.vigils() == []


def test_the_command_starts_a_vigil_only_for_fresh_news_and_only_once(plant, cli, log, entries):
    arguments = ["foresee", log, "--concept", "fluid leak", "--store", plant.folder, "--sensitive", "2w"]
    shift = timedelta(weeks=(datetime.now() - datetime(2025, 5, 26)).days // 7 - 1)
    for by, fresh in ((timedelta(weeks=-99), False), (shift, True)):
        log.write_text("time;entry\n" + "".join(f"{time + by};{text}\n" for time, _, text in entries()))
        assert ("more sensitive" in cli(*arguments).stderr) == fresh
        assert wait(plant) == (SENSITIVE if fresh else USUAL)
    plant.store.stories.end_vigil(plant.store.stories.vigils()[0].story, plant.machine.id)
    cli(*arguments)
    assert (wait(plant), len(plant.store.stories.read())) == (USUAL, 2)
