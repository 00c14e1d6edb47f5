"""Events as people and programs read them."""

from typing import Any

from driftlet.device import Event
from driftlet.model import Model

_CAUSES = {
    "variance": "windows are outside their usual range",
    "shift": "the machine has changed",
    "recall": "it looks more like a stored concept",
    "class": "a class appeared that this concept has not seen",
    "wear": "a slow change has added up",
}


def event_record(event: Event, model: Model) -> dict[str, Any]:
    """For JSON. `severity` and `change` are in `unit`."""
    record: dict[str, Any] = {"index": event.index, "kind": event.kind}
    if event.kind in ("lost", "reset"):
        return {**record, "count": event.count}
    record |= {"episode": event.episode, "concept": event.concept_id}
    if event.kind == "sensor-fault":
        record["cause"] = event.cause
        if event.cause != "missing" and event.feature < len(model.sensor.channels):
            record["channel"] = model.sensor.channels[event.feature]
    elif event.kind in ("drift", "escalate", "anomaly"):
        if event.kind == "drift":
            record["cause"] = event.cause
        record |= {
            "class": model.classes[event.class_index],
            "severity": round(model.size_of(event.severity), 1),
            "moved": model.features.describe(event.feature),
            "change": round(model.size_of(event.change), 1),
            "unit": model.unit,
        }
    return record


def event_sentence(record: dict[str, Any]) -> str:
    """What an event's record says, without its index and kind."""
    kind = record["kind"]
    if "moved" in record:
        lead = {"escalate": "the change has grown", "anomaly": "one odd window"}.get(kind) or _CAUSES[record["cause"]]
        return "{lead}: {severity} {unit} overall, most in {moved} ({change:+} {unit})".format(lead=lead, **record)
    if kind == "sensor-fault":
        return f"{record.get('channel', 'the sensor')} is {record['cause']}"
    return {
        "recall": "switched to stored concept {concept}, with no host",
        "deploy": "now running concept {concept}",
        "dismiss": "the change went away",
        "sensor-ok": "the sensor works again",
        "lost": "{count} events overflowed while no host listened",
        "reset": "the device restarted",
    }[kind].format(**record)
