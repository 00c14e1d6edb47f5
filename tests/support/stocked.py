"""A store as an agent would have left it, with simulated windows."""

import time

import numpy as np

from driftlet.agent.store import tables
from driftlet.data.simulate import rig

STATUS = {
    **{"index": 900, "episode": 0, "concept": 0, "class": "healthy", "evidence": 0.2, "votes": 0},
    **{"votes_needed": 5, "severity": 0.0, "unit": "dB", "drifted": False, "usable": True},
}


def add_device(store, device, name=None, state="ok", silent=0, **status):
    """A device that was heard `silent` seconds ago; by default, one that stays fresh for an hour."""
    store.devices.claim(device, "agent", 3600)
    status = STATUS | {"drifted": state == "drifted"} | status
    seen = time.time() - (silent or -3600)
    store.devices.update(device, "agent", name=name or device, state=state, last_seen=seen, status=status)


def add_episode(store, device, model, number=1):
    """An open episode at 30 rev/s, with one question. Gives the ids of both."""
    start = time.time() - 600
    version = store.versions.add(device, model, "first seen")
    store.devices.update(device, "agent", version=version)
    named = {"boot": 1, "number": number, "concept_id": 0, "version": version}
    episode = store.insert(tables.episodes, device=device, start=start, touched=start, **named)
    store.events.add(device, 1, number, start, "the machine has changed", {"kind": "drift", "episode": number})
    store.timeline.add(device, "drift", "the machine has changed", source="device", time=start)
    question = store.questions.add(
        **{"device": device, "episode": episode, "start": start, "end": start + 90, "spans": [[start, start + 90]]},
        **{"windows": 24, "guess": model.classes[0], "normal": "healthy", "classes": list(model.classes)},
        **{"moved": "ch1, 791-869 Hz", "change": 18.3, "severity": 6.3, "unit": "dB"},
    )
    with store.transaction():
        for index, row in enumerate(model.features.extract(rig("healthy", 30, 24))[0]):
            values = {"index": index, "time": start + index, "class_index": 1, "asked": True, "held": True}
            store.insert(tables.samples, episode=episode, question=question, features=row.tobytes(), **values)
    return episode, question


def add_history(store, devices, minutes, entries):
    """For each device: a trend point for each of the last minutes, and timeline entries over 90 days."""
    now, random = time.time(), np.random.default_rng(0)
    with store.transaction() as connection:
        for minute in range(minutes, 0, -1):
            drifted = minute % 700 < 10
            point = {"time": now - 60 * minute, "severity": 6.0 * drifted, "drifted": drifted, "label": "healthy"}
            levels = np.where(drifted, 1.5, random.beta(1, 8, len(devices))).tolist()
            rows = [point | {"device": one, "evidence": level} for one, level in zip(devices, levels, strict=True)]
            connection.execute(tables.trend.insert(), rows)
        for at in range(entries, 0, -1):
            entry = {
                "time": now - 90 * 86_400 * at / entries,
                "kind": ("drift", "recall")[at % 2],
                "text": f"entry {at}.",
            }
            entry |= {"source": "device", "detail": {}, "urgent": False, "unsent": False}
            connection.execute(tables.alerts.insert(), [entry | {"device": one} for one in devices])
