"""Each device's models. Devices that run the same one share its bytes."""

import functools
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from driftlet.agent.store.database import Section, matching
from driftlet.agent.store.devices import Devices
from driftlet.agent.store.requests import Requests
from driftlet.agent.store.tables import archives, versions
from driftlet.agent.store.timeline import Timeline
from driftlet.errors import DriftletError

if TYPE_CHECKING:
    from driftlet.model import Model


@dataclass(frozen=True)
class Version:
    device: str
    number: int
    """From 1, for each device."""
    crc: int
    time: float
    reason: str
    concepts: int
    parent: int | None
    """The version that it was made from."""
    episode: int | None
    """The id of the episode whose labels made it."""
    deployed: float | None
    """When the device last took it up."""
    withdrawn: bool
    """It holds an answer that was undone, so it is never deployed again."""
    digest: str


@functools.lru_cache(16)
def _unpacked(data: bytes) -> Model:
    """A model never changes, so devices share it, and its blob is made once."""
    from driftlet.model import Model

    return Model.from_bytes(data)


@functools.lru_cache(4)
def _packed(model: Model) -> bytes:
    return model.to_bytes()


_ONE = versions.select().filter_by(device=sa.bindparam("device"), number=sa.bindparam("number"))


class Versions(Section):
    def read(self, device: str) -> list[Version]:
        """Oldest first."""
        return self._database.records(Version, matching(versions, device=device).order_by(versions.c.number))

    def get(self, device: str, number: int | None = None) -> Version:
        """By default, the one that the device runs."""
        if number is None and (number := Devices(self._database).get(device).version) is None:
            raise DriftletError(f"Device {device} runs no model that the agent knows; name a version.")
        if 0 <= number < 2**31 and (found := self._database.records(Version, _ONE, device=device, number=number)):
            return found[0]
        raise DriftletError(f"Device {device} has no version {number}; `driftlet versions MODEL` lists them.")

    def with_crc(self, crc: int) -> Version | None:
        """The newest of any device that is not withdrawn."""
        query = matching(versions, crc=crc, withdrawn=False).order_by(versions.c.id.desc()).limit(1)
        return next(iter(self._database.records(Version, query)), None)

    def model(self, device: str, number: int | None = None) -> Model:
        """By default, the one that the device runs."""
        with self._database.transaction(writes=False):
            digest = self.get(device, number).digest
            data = self._database.scalar(sa.select(archives.c.data).where(archives.c.digest == digest))
        return _unpacked(data)

    def add(self, device: str, model: Model, reason: str, parent: int | None = None, episode: int | None = None) -> int:
        """Stores it, and returns its number. Nothing is deployed."""
        from driftlet.device.protocol import model_crc

        data, crc = _packed(model), model_crc(model.blob())
        digest, database = hashlib.sha256(data).hexdigest(), self._database
        with database.transaction():
            Devices(database).lock(device)
            last = database.scalar(sa.select(sa.func.max(versions.c.number)).where(versions.c.device == device))
            number = (last or 0) + 1
            database.insert(archives, digest=digest, data=data)
            values = {"reason": reason, "parent": parent, "episode": episode, "concepts": len(model.concepts)}
            database.insert(
                versions, device=device, number=number, crc=crc, time=database.clock(), digest=digest, **values
            )
            return number

    def update(self, device: str, number: int, **values: Any) -> None:
        self._database.change(versions.update().filter_by(device=device, number=number).values(**values))

    def discard_drafts(self, device: str, episode: int) -> None:
        """Those of an episode that never reached the device."""
        self._database.change(versions.delete().filter_by(device=device, episode=episode, deployed=None))

    def mark_running(self, device: str, owner: str, number: int) -> None:
        devices = Devices(self._database)
        with self._database.transaction():
            if devices.get(device).version != number:
                text = f"The device runs version {number}: {self.get(device, number).reason}."
                Timeline(self._database).add(device, "version", text, detail={"version": number})
            devices.update(device, owner, version=number)
            self.update(device, number, deployed=self._database.clock())

    def deploy(self, device: str, number: int) -> int:
        """Asks the agent to put this version on the device, whatever that runs. Returns the request's id."""
        if self.get(device, number).withdrawn:
            raise DriftletError(
                f"Version {number} holds an answer that was undone; answer that question again instead."
            )
        return Requests(self._database).add(device, "deploy", version=number)

    def roll_back(self, device: str) -> int:
        """Asks for the version from which the running one was made. Returns the request's id."""
        running = self.get(device)
        if running.parent is None:
            raise DriftletError(f"Device {device} runs version {running.number}, and nothing came before that.")
        return self.deploy(device, running.parent)
