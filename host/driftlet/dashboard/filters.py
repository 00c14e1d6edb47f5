"""Times and states in words, for the templates."""

import time

from driftlet.agent.local_time import clock_time
from driftlet.agent.store import DeviceRecord
from driftlet.data.plurals import counted

STATES = {
    "drifted": "drifted",
    "sensor-fault": "sensor fault",
    "stale": "stale",
    "unknown-model": "unknown model",
    "no-model": "no model",
    "ok": "ok",
}
"""The most pressing first."""
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def state(device: DeviceRecord) -> str:
    """What a device last said is not shown as its state once it is out of date."""
    return "stale" if device.stale else device.state


def duration(seconds: float) -> str:
    """
    >>> duration(1), duration(7300)
    ('1 second', '2 hours')
    """
    name, length = next((unit for unit in _UNITS if seconds >= 2 * unit[1]), _UNITS[-1])
    return counted(round(max(seconds, 0) / length), name)


def ago(seconds: float) -> str:
    passed = time.time() - seconds
    return "never" if not seconds else "just now" if passed < 5 else f"{duration(passed)} ago"


ALL = {
    "state": state,
    "state_words": lambda name: STATES.get(name, name),
    "when": clock_time,
    "duration": duration,
    "ago": ago,
    "counted": counted,
}
