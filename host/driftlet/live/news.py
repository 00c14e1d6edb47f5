"""What `monitor` hears, from a port or from an agent."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from driftlet.agent.local_time import iso


@dataclass(frozen=True)
class News:
    type: Literal["link", "status", "event", "log", "note"]
    """A link says how the device is reached, or why it is not. A note is the agent's."""
    device: str | None
    text: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    """A status's or an event's record; for a link, `connected`."""
    time: float = field(default_factory=time.time)

    def to_json(self) -> dict[str, Any]:
        text = {} if self.type == "status" else {"text": self.text}
        return {"time": iso(self.time), "type": self.type, "device": self.device, **self.fields, **text}


class Feed(Protocol):
    def read(self) -> list[News]:
        """What has happened, after a short wait. After a `DriftletError`, only `close` may be called."""

    def close(self) -> None: ...
