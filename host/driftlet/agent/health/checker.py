"""Checking the stored profiles, and putting what is found on the timeline."""

import itertools
from dataclasses import replace
from datetime import date

import pandas as pd

from driftlet.agent.health.profiles import Profiles
from driftlet.agent.store import Store
from driftlet.errors import DriftletError
from driftlet.health import Alert, Findings, Settings, check
from driftlet.health.devices import Profile, device_history, merge, training_reference
from driftlet.health.periods import DAY, edges_between

EVERY = 60.0
"""Seconds between looks for a day that has ended."""
_SETTLING = 120.0
"""Seconds in which devices hand over what they counted while the agent was away. Until then they would look silent."""
_MOST_TOLD = 3


def check_device(
    store: Store, device: str, settings: Settings | None = None, reference: str | None = None, length: int = DAY
) -> Findings | None:
    """Up to today; None if it has no profile. `reference` is "training" or a span, and `length` is whole days."""
    if length % DAY:
        raise DriftletError("A device's profiles are kept by the day; give --every in days or weeks.")
    profiles, record = Profiles(store), store.devices.get(device)
    if not (latest := profiles.latest(device)) or not (days := profiles.days(device)):
        return None
    edges = edges_between(pd.Timestamp(min(days)), pd.Timestamp(max(*days, date.fromtimestamp(store.clock()))), length)
    first, periods = edges[0].date(), dict[int, Profile]()
    for day, profile in days.items():
        at = (day - first).days * DAY // length
        periods[at] = merge(periods[at], profile) if at in periods else profile
    history = device_history(record.name, latest.scale, periods, edges, length)
    if reference == "training":
        model, active = store.versions.model(device), (record.status or {}).get("concept", 0)
        concept_id = active if active in model.resident else model.resident[-1]
        history = replace(history, reference=training_reference(history, model, concept_id, latest.scale))
    elif reference:
        history = history.against_span(reference)
    return check(history, settings or Settings())


def _sentence(day: date, alerts: list[Alert]) -> str:
    """A latent means least to a reader, so those come last."""
    texts = [alert.text for alert in sorted(alerts, key=lambda alert: (alert.column or "").startswith("latent "))]
    more = f"; and {len(texts) - _MOST_TOLD} more" if len(texts) > _MOST_TOLD else ""
    return f"On {day}: {'; '.join(texts[:_MOST_TOLD])}{more}."


class Checker:
    """A chore. Each whole day of each device gives at most one entry, which goes out through the channels."""

    def __init__(self, store: Store) -> None:
        self._store, self._profiles, self._started = store, Profiles(store), store.clock()

    def __call__(self) -> None:
        store, today = self._store, date.fromtimestamp(self._store.clock())
        if abs(store.clock() - self._started) < _SETTLING:
            return
        for device in self._profiles.due(today):
            latest, findings = self._profiles.latest(device), check_device(store, device)
            alerts = (
                [a for a in findings.alerts if latest.unchecked <= a.time.date() < today] if latest and findings else []
            )
            with store.transaction():
                for day, group in itertools.groupby(alerts, lambda alert: alert.time.date()):
                    found = list(group)
                    detail, key = {"alerts": [alert.to_json() for alert in found]}, f"health {device} {day}"
                    text = _sentence(day, found)
                    store.timeline.add(device, "health", text, detail=detail, urgent=True, source="health", key=key)
                self._profiles.mark_checked(device, today)
