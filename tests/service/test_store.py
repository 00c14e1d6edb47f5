"""The schema's versions, retention, and PostgreSQL."""

import pytest
import sqlalchemy as sa

from driftlet.agent.store import Part, Store, StoreError, retention, tables
from driftlet.agent.store.timeline import Follower
from support import postgres
from support.plant import STORY, Plant


def check_upgrades(store):
    metadata = sa.MetaData()
    table = sa.Table("extra", metadata, sa.Column("id", sa.Integer, primary_key=True))
    store.install(Part("extra", metadata))
    store.insert(table, id=7)

    def widen(connection):
        connection.exec_driver_sql("ALTER TABLE extra ADD COLUMN size INTEGER DEFAULT 3")

    with pytest.raises(StoreError):
        store.install(Part("extra", metadata, [widen, widen]))
    for _ in range(2):
        store.install(Part("extra", metadata, [widen]))
    assert store.rows(sa.text("SELECT * FROM extra")) == [{"id": 7, "size": 3}]
    with pytest.raises(StoreError, match="later release"):
        store.install(Part("extra", metadata))


def check_that_an_overtaken_entry_is_followed(store, url):
    follower = Follower(store)
    with Store(url) as other, other.transaction():
        other.timeline.add(None, "slow", "")
        store.timeline.add(None, "quick", "")
        assert [alert.kind for alert in follower.news()] == ["quick"]
    assert ([alert.kind for alert in follower.news()], follower.news()) == (["slow"], [])


def test_a_feature_adds_tables_and_upgrades_them_whole_or_not_at_all(plant):
    check_upgrades(plant.store)


def test_the_whole_story_on_postgresql(tmp_path):
    with postgres.server() as url:
        plant = Plant(tmp_path / "model", place=url)
        (question,) = plant.drift()
        plant.restart()
        plant.answer(question, "class", "né")
        assert (plant.kinds, plant.model.classes[-1]) == (["drift", "deploy"], "né")
        plant.undo(question)
        assert plant.model.blob() == STORY.first
        plant.run(1, 120)
        plant.answer(plant.waiting[-1], "fault")
        plant.store.log.add(plant.machine.id, [(plant.now, "a\0b")])
        plant.store.deliveries.subscribe(["channel"])
        plant.store.deliveries.queue()
        assert [delivery.alert.kind for delivery in plant.store.deliveries.take("channel", 9, 1)] == ["drift"]
        check_that_an_overtaken_entry_is_followed(plant.store, url)
        plant.store.prune(-1)
        assert plant.kinds == []
        check_upgrades(plant.store)
        plant.store.close()


def test_old_records_go_and_the_device_goes_on(plant, monkeypatch):
    plant.answer(*plant.drift(), "normal")
    plant.run(2, 120)
    monkeypatch.setitem(retention.MOST, tables.log, 10)
    plant.store.log.add(plant.machine.id, [(plant.now, str(number)) for number in range(50)])
    assert [line.text for line in plant.store.log.read()] == [str(number) for number in range(40, 50)]
    plant.store.prune(90)
    assert len(plant.store.episodes.read()) == 2

    plant.now += 91 * 86_400
    plant.store.prune(90)
    assert (plant.kinds, plant.store.log.read(), plant.store.timeline.read()) == ([], [], [])
    (episode,) = plant.store.episodes.read()
    assert {row["episode"] for row in plant.store.rows(tables.samples.select())} == {episode.id}
    plant.restart()
    plant.answer(*plant.waiting, "normal")
    assert (plant.record.version, plant.machine.drifted) == (3, False)


def test_an_episode_that_stays_does_not_keep_every_later_version(plant, monkeypatch):
    plant.answer(*plant.drift(), "normal")
    monkeypatch.setattr(retention, "MOST_VERSIONS", 2)
    monkeypatch.setattr(retention, "MOST_VERSIONS_FOR_UNDO", 4)
    device, versions = plant.machine.id, plant.store.versions
    for parent in range(2, 9):
        versions.add(device, plant.model, "a later one", parent)
    plant.store.prune(90)
    assert [version.number for version in versions.read(device)] == [1, 2, 6, 7, 8, 9]


def test_places_that_hold_no_store(tmp_path):
    (tmp_path / "junk.db").write_text("not a database, but long enough to be taken for one" * 9)
    for place, cause in (
        (tmp_path, "No agent"),
        (tmp_path / "junk.db", "not a database"),
        ("nosuch://x", "no database URL"),
    ):
        with pytest.raises(StoreError, match=cause):
            Store(place)
    assert [path.name for path in tmp_path.iterdir()] == ["junk.db"]
