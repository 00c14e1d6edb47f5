"""The store's times, in this computer's time zone."""

from datetime import datetime


def local(time: float) -> datetime:
    return datetime.fromtimestamp(time).astimezone()


def iso(time: float) -> str:
    """ISO 8601, with this computer's offset."""
    return local(time).isoformat(timespec="milliseconds")


def clock_time(time: float) -> str:
    return f"{local(time):%Y-%m-%d %H:%M:%S}"
