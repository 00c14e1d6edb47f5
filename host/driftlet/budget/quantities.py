"""Sizes and times, as people write them."""

import re

from driftlet.errors import DriftletError

_BYTES = {"": 1, "b": 1} | {
    f"{unit}{end}": size for unit, size in (("k", 2**10), ("m", 2**20)) for end in ("", "b", "ib")
}
_SECONDS = {"us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}


def _amount(text: str, units: dict[str, int] | dict[str, float], advice: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?|\.\d+)\s*(\D*)", text.strip().lower())
    if not found or found[2] not in units or not float(found[1]):
        raise DriftletError(f"{text!r} is no {advice}.")
    return float(found[1]) * units[found[2]]


def parse_bytes(text: str) -> int:
    """A KB is 1,024 bytes.

    >>> parse_bytes("1.5 KB"), parse_bytes("900")
    (1536, 900)
    """
    return max(1, int(_amount(text, _BYTES, "size; write it as 6000, 16KB or 1.5MB")))


def parse_seconds(text: str) -> float:
    """
    >>> parse_seconds("2 ms")
    0.002
    """
    return _amount(text, _SECONDS, "time; write it with its unit, as 300us, 0.5ms, 10s or 5min")


def time_words(seconds: float) -> str:
    """
    >>> time_words(0.000412), time_words(0.0153), time_words(1234)
    ('412 us', '15.3 ms', '1,230 s')
    """
    unit = "us" if seconds < 1e-3 else "ms" if seconds < 1 else "s"
    return f"{float(f'{seconds / _SECONDS[unit]:.3g}'):,g} {unit}"
