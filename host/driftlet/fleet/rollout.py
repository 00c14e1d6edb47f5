"""Offering what one device has learnt to the others of its kind: to a canary first, and each on probation."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from driftlet.agent import residence
from driftlet.agent.policy import Policy
from driftlet.agent.service import lineage
from driftlet.agent.service.asking import FEWEST_TO_GROUP
from driftlet.agent.store import DeviceRecord, EpisodeRecord, Part, Store, StoreError, tables
from driftlet.agent.store.database import Database
from driftlet.device import Info
from driftlet.errors import DriftletError
from driftlet.fleet.offer import graft

EVERY = 2.0
PROBATION = 256
"""Windows after the update."""
_TO_RECALL = 96
"""Windows that a drift is left to end by itself."""
_MOST_FALSE_ALARMS = 1
_MOST_ROWS = 128
_LOOK_AGAIN = 60.0

_metadata = sa.MetaData()
_offers = sa.Table(
    "fleet_offers",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.BigInteger, nullable=False),
    tables.device_column(),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("concept", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # new, proven, halted or withdrawn
    sa.UniqueConstraint("device", "version"),
)
_trials = sa.Table(
    "fleet_trials",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("offer", sa.ForeignKey(_offers.c.id, ondelete="CASCADE"), nullable=False, index=True),
    tables.device_column(),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("episode", "crc", "concept", "request")),
    *(sa.Column(name, sa.BigInteger) for name in ("boot", "start")),
    sa.Column("state", sa.Text, nullable=False, index=True),  # running, passed, failed or unused
)
_KEPT = sa.exists().where(tables.versions.c.device == _offers.c.device, tables.versions.c.number == _offers.c.version)


def _prune(database: Database, _: float) -> None:
    """An offer goes with the version that it was made from."""
    running = sa.exists().where(_trials.c.offer == _offers.c.id, _trials.c.state == "running")
    database.change(_offers.delete().where(~_KEPT, ~running))


@dataclass(frozen=True)
class _Trial:
    id: int
    offer: int
    device: str
    episode: int
    crc: int
    concept: int
    request: int
    boot: int | None
    start: int | None
    """The window at which its probation began."""


class Rollouts:
    """A chore. It makes offers to the devices of these `owners`, and acts only through the store's requests."""

    def __init__(self, store: Store, owners: Callable[[], Collection[str]]) -> None:
        self._store, self._owners = store, owners
        self._looked: dict[tuple[int, int], float] = {}
        store.install(Part("rollouts", _metadata, prune=_prune))

    def __call__(self) -> None:
        store = self._store
        self._collect()
        if not store.rows(_offers.select().limit(1)):
            return
        self._follow_undos()
        owners = set(self._owners())
        mine = {record.id: record for record in store.devices.all() if record.owner in owners and record.info}
        running = store.records(_Trial, _trials.select().filter_by(state="running"))
        for trial in running:
            if trial.device in mine:
                self._judge(trial, mine.pop(trial.device))
        self._looked = {key: time for key, time in self._looked.items() if time > store.clock() - _LOOK_AGAIN}
        for episode in store.records(EpisodeRecord, tables.episodes.select().filter_by(outcome=None)):
            if episode.device in mine and mine[episode.device].version:
                self._offer(episode, mine[episode.device])

    def _kind(self, device: str, number: int | None) -> int:
        """Devices are of one kind if their lessons began from the same model."""
        line = lineage.ancestry(self._store, device, number)
        return next((version.crc for version in line if version.episode is None), -1)

    def _collect(self) -> None:
        versions, episodes = tables.versions.c, tables.episodes.c
        offered = sa.exists().where(_offers.c.device == versions.device, _offers.c.version == versions.number)
        lessons = (
            sa.select(versions.device, versions.number, episodes.taught)
            .join_from(tables.versions, tables.episodes, versions.episode == episodes.id)
            .where(versions.deployed.is_not(None), ~versions.withdrawn, episodes.taught.is_not(None), ~offered)
            .where(versions.reason.like("concept % learnt from %"))
        )
        for row in self._store.rows(lessons):
            source = {"device": row["device"], "version": row["number"], "concept": row["taught"]}
            self._store.insert(_offers, kind=self._kind(row["device"], row["number"]), state="new", **source)

    def _follow_undos(self) -> None:
        store, versions = self._store, tables.versions.c
        undone = sa.exists().where(
            versions.device == _offers.c.device, versions.number == _offers.c.version, versions.withdrawn
        )
        for offer in store.rows(_offers.select().where(_offers.c.state != "withdrawn", undone)):
            with store.transaction():
                store.change(_offers.update().filter_by(id=offer["id"]).values(state="withdrawn"))
                taken = _trials.select().where(
                    _trials.c.offer == offer["id"], _trials.c.state.in_(["running", "passed"])
                )
                for trial in store.records(_Trial, taken):
                    self._take_back(trial, "failed", "an answer that taught it was undone")

    def _offer(self, episode: EpisodeRecord, record: DeviceRecord) -> None:
        store, trials = self._store, _trials.c
        had = sa.exists().where(trials.offer == _offers.c.id, trials.device == record.id)
        had = had.where(sa.or_(trials.state != "unused", trials.episode == episode.id))
        query = _offers.select().where(
            _offers.c.state.in_(["new", "proven"]), _offers.c.device != record.id, ~had, _KEPT
        )
        offers = store.rows(query.filter_by(kind=self._kind(record.id, record.version)).order_by(_offers.c.id))
        offers = [
            offer for offer in offers if (offer["id"], episode.id) not in self._looked and self._is_free(offer["id"])
        ]
        if not offers or store.questions.read(episode=episode.id, state="answered"):  # its own answers come first
            return
        samples = [sample.features for sample in store.episodes.samples(episode.id) if sample.held]
        if len(samples) < FEWEST_TO_GROUP:
            return
        for offer in offers:
            self._looked[offer["id"], episode.id] = store.clock()
            source = f"concept {offer['concept']} of {store.devices.get(offer['device']).name}"
            try:
                self._try(offer, source, episode, record, np.array(samples[-_MOST_ROWS:]))
            except StoreError:
                raise
            except DriftletError as error:
                text = f"It was offered {source}, which did not pass: {error}"
                store.timeline.add(record.id, "note", text, source="fleet", key=f"offer {offer['id']} {episode.id}")
            else:
                return

    def _is_free(self, offer: int) -> bool:
        """A new offer has one canary at a time. One that has fallen silent does not hold up the rest."""
        store = self._store
        state = store.scalar(sa.select(_offers.c.state).filter_by(id=offer).with_for_update())
        if state != "new":
            return state == "proven"
        canaries = store.records(_Trial, _trials.select().filter_by(offer=offer, state="running"))
        return all(store.devices.get(canary.device).stale for canary in canaries)

    def _try(self, offer: Any, source: str, episode: EpisodeRecord, record: DeviceRecord, rows: np.ndarray) -> None:
        store, info = self._store, Info(**record.info or {})
        model, donor = (
            store.versions.model(record.id, record.version),
            store.versions.model(offer["device"], offer["version"]),
        )
        if info.concept_id not in model.resident or rows.shape[1] != info.features:
            return  # it is in the middle of an update
        faults = (
            np.array(
                [
                    each.features
                    for each in store.episodes.samples(fault.episode, fault.id)
                    if len(each.features) == info.features
                ]
            )
            for fault in store.questions.faults(record.id)
        )
        proposal, score = graft(model, info.concept_id, rows, faults, donor, offer["concept"])
        new = residence.touch(residence.touch(proposal.model, proposal.concept_id), info.concept_id)
        new = residence.fit_to_device(new, Policy.for_model(model).concepts, info, model)
        if proposal.concept_id not in new.resident:
            raise DriftletError("the device has no room for it")
        with store.transaction():
            if not self._is_free(offer["id"]):
                return
            number = store.versions.add(record.id, new, f"{source}, shared", record.version, episode.id)
            request = store.requests.add(record.id, "deploy", version=number, parent=record.version)
            facts = {
                "crc": store.versions.get(record.id, number).crc,
                "concept": proposal.concept_id,
                "request": request,
            }
            store.insert(_trials, offer=offer["id"], device=record.id, episode=episode.id, state="running", **facts)
            role = "as the canary" if offer["state"] == "new" else "on probation"
            store.timeline.add(
                record.id, "rollout", f"It takes {source}, {role}: {score}.", source="fleet", urgent=True
            )

    def _judge(self, trial: _Trial, record: DeviceRecord) -> None:
        store, info = self._store, Info(**record.info or {})
        if (request := store.requests.get(trial.request)) and request.state == "waiting":
            return
        line = lineage.ancestry(store, record.id, store.devices.get(record.id).version)
        if trial.crc not in (version.crc for version in line):  # it never arrived, or someone has taken it off
            self._end(trial, "unused")
        elif trial.start is None or trial.boot != info.boot:
            store.change(_trials.update().filter_by(id=trial.id).values(boot=info.boot, start=info.windows))
        elif (info.windows - trial.start) % 2**32 >= PROBATION:
            self._give_verdict(trial, info)

    def _give_verdict(self, trial: _Trial, info: Info) -> None:
        store = self._store
        episodes = [episode for episode in store.episodes.read(trial.device) if episode.id >= trial.episode]
        within = [episode for episode in episodes if episode.concept_id == trial.concept]
        if any(not episode.outcome and (episode.id == trial.episode or episode in within) for episode in episodes):
            if (info.windows - info.episode_index) % 2**32 >= _TO_RECALL:
                self._take_back(trial, "failed", "the device is in drift with it")
        elif sum(episode.outcome == "dismiss" for episode in within) > _MOST_FALSE_ALARMS:
            self._take_back(trial, "failed", "it raises false alarms")
        elif within or info.concept_id == trial.concept:
            with store.transaction():
                if self._end(trial, "passed"):
                    text = f"The shared concept {trial.concept} has passed its probation."
                    store.timeline.add(trial.device, "note", text, source="fleet")
        else:
            self._take_back(trial, "unused", "the device has had no use for it")

    def _end(self, trial: _Trial, state: str) -> bool:
        """Returns False if another agent has done so."""
        with self._store.transaction():
            live = _trials.c.id == trial.id, _trials.c.state.in_({"running", "passed"} - {state})
            if not self._store.change(_trials.update().where(*live).values(state=state)):
                return False
            if fate := {"passed": "proven", "failed": "halted"}.get(state):
                self._store.change(_offers.update().filter_by(id=trial.offer, state="new").values(state=fate))
            return True

    def _take_back(self, trial: _Trial, state: str, reason: str) -> None:
        with self._store.transaction():
            if self._end(trial, state):
                self._store.requests.add(trial.device, "withdraw", episode=trial.episode)
                text = f"The shared concept {trial.concept} is rolled back: {reason}."
                self._store.timeline.add(trial.device, "rollout", text, source="fleet", urgent=True)
