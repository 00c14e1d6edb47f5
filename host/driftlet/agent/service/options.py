"""How the service is set."""

from dataclasses import dataclass

from driftlet.agent.labels import LabelSource
from driftlet.agent.policy import Policy


@dataclass(frozen=True)
class Options:
    """Times are in seconds."""

    labels: LabelSource | None = None
    """Asked about windows, on each device's own thread, in place of people."""
    budget: int | None = None
    """The most labels that a device may ever ask for."""
    policy: Policy | None = None
    """By default, what suits the model's sensor."""
    patience: float = 120
    """For an episode's other answers, once one has come."""
    lease: float = 10
    """After which the devices of an agent that died may be taken over."""
    status_period: float = 0.5
    offline_after: float = 60
    """Of silence, before an alert."""
    keep_days: float = 90
    health: bool = True
    """Fetch each device's profiles, and check them daily."""
