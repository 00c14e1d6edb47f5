"""Each device's health over weeks: its profiles are fetched, merged by day, and checked."""

from driftlet.agent.health.checker import Checker, check_device
from driftlet.agent.health.collector import Collector
from driftlet.agent.health.profiles import Profiles

__all__ = ["Checker", "Collector", "Profiles", "check_device"]
