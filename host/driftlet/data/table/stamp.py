"""The first line of a file from `driftlet record`, which says what the device said of itself."""

import math
import re
from dataclasses import dataclass

from driftlet.data.table.cells import number
from driftlet.errors import DriftletError

VERSION = 1
COUNTER = "reading"
"""The column that numbers the readings. Any step but 1 is a gap."""
_STAMP = re.compile(r'"?# driftlet recording (\d+)(.*)')


@dataclass(frozen=True)
class Stamp:
    input: str | None
    """Either "signal" or "table"."""
    rate_hz: float | None
    counts_per_unit: float | None


def take_stamp(file: str, text: str) -> tuple[Stamp | None, str]:
    """The stamp, if the text starts with one, and the text with that line left blank."""
    if not (match := _STAMP.match(text)):
        return None, text
    if int(match[1]) > VERSION:
        raise DriftletError(f"{file} was recorded by a newer driftlet (format {match[1]}): upgrade this one")
    settings = dict(re.findall(r'(\w+)=([^;,"\s]+)', match[2]))

    def positive(key: str) -> float | None:
        value = number(settings[key])[0] if key in settings else None
        if value is not None and not 0 < value < math.inf:
            raise DriftletError(f"{file}: line 1 has {key}={settings[key]}, which must be a number over 0")
        return value

    return Stamp(settings.get("input"), positive("rate_hz"), positive("counts_per_unit")), text[match.end() :]
