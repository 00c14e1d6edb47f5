"""The agent's web pages. They read and act only through its store."""

from driftlet.dashboard.server import serving

__all__ = ["serving"]
