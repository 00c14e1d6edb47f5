"""Lists and counts in messages."""

from collections.abc import Sequence


def listing(names: Sequence[object], most: int = 6) -> str:
    """A few names for a message."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
