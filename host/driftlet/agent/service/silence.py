"""The alerts for a device that has fallen silent, and for its return."""

from collections.abc import Collection

from driftlet.agent.local_time import clock_time
from driftlet.agent.store import DeviceRecord, Store


def _key(kind: str, device: DeviceRecord) -> str:
    return f"{kind} {device.id} {device.last_seen}"


def tell_of_return(store: Store, device: DeviceRecord, port: str) -> None:
    """In the transaction that claims it, and only if its silence was told of."""
    if store.timeline.has(_key("offline", device)):
        text = f"The device is back, on {port}."
        store.timeline.add(device.id, "online", text, urgent=True, key=_key("online", device))


class Silences:
    def __init__(self, store: Store, patience: float) -> None:
        self._store, self._patience, self._started = store, patience, store.clock()
        self._told: dict[str, float] = {}

    def tell(self, ports: Collection[str], owners: Collection[str]) -> None:
        """Of the devices last seen on these ports. One that has an owner only waits for its turn with a busy agent."""
        store = self._store
        if (since := store.clock() - self._patience) < self._started:
            return
        for device in store.devices.silent_since(since):
            held = device.owned or device.owner in owners
            if held or device.port not in ports or self._told.get(device.id) == device.last_seen:
                continue
            reason = device.problem or "no reason is known"
            text = f"Nothing has been heard since {clock_time(device.last_seen)}: {reason}"
            with store.transaction():
                store.devices.lock(device.id)
                if store.devices.get(device.id) == device:  # or it has just come back, and nobody would say so
                    store.timeline.add(device.id, "offline", text, urgent=True, key=_key("offline", device))
                    self._told[device.id] = device.last_seen
