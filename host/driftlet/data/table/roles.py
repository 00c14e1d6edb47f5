"""Which columns are times, which only count the rows, and which is the label."""

from collections.abc import Sequence

import numpy as np

from driftlet.data.plurals import listing
from driftlet.data.units import conversion, is_unit, name_key, words_of
from driftlet.errors import DriftletError

_TIME_NAMES = {"time", "timestamp", "datetime", "date", "unixtime", "epoch", "millis", "micros", "secondselapsed"}
_TIME_NAMES |= {"xvalue"}  # LabVIEW's
_TIME_WORDS = _TIME_NAMES | {"t", "ts", "elapsed", "uptime", "tick", "ticks", "clock", "unix", "created", "stamp"}
_TIME_WORDS |= {"zeit", "datum", "zeitstempel", "temps", "tiempo", "tempo", "fecha", "tijd", "tid", "czas", "时间"}
_COUNTER_WORDS = {"index", "idx", "i", "n", "no", "nr", "num", "number", "id", "row", "sample", "samples", "count"}
_COUNTER_WORDS |= {
    "counter",
    "seq",
    "sequence",
    "line",
    "record",
    "entry",
    "packet",
    "frame",
    "step",
    "reading",
    "scan",
}
_LABEL_NAMES = ("label", "labels", "class", "target")
_QUANTITY_WORDS = {"name", "tag", "tagname", "field", "entity", "variable", "parameter", "metric", "channel", "axis"}
_QUANTITY_WORDS |= {"sensor", "topic", "measurement", "key", "signal"}


def find_column(file: str, names: Sequence[str], wanted: str, option: str) -> str | None:
    """The column that an option names, by its name or its number; none for "none"."""
    found = [name for name in names if name == wanted] or [name for name in names if name_key(name) == name_key(wanted)]
    if found or wanted.lower() == "none":
        return found[0] if found else None
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise DriftletError(f"{file} has no column {wanted} for {option}; it has {listing(names, 10)}")


def is_time_name(name: str) -> bool:
    return name_key(name) in _TIME_NAMES


def is_label_name(name: str) -> bool:
    return name_key(name) in _LABEL_NAMES


def label_column(names: Sequence[str]) -> str | None:
    return next((name for key in _LABEL_NAMES for name in names if name_key(name) == key), None)


def quantity_columns(text: Sequence[str], numbers: Sequence[str]) -> list[str]:
    """Those that may say what each row measures, in a table that has all its readings in one column."""
    if not {"value", "val", "state", "reading"}.intersection(map(name_key, numbers)):
        return []
    return [name for name in text if not _QUANTITY_WORDS.isdisjoint(words_of(name))]


def _steps(values: np.ndarray) -> np.ndarray:
    return np.diff(values[np.isfinite(values)])


def counts_rows(name: str, values: np.ndarray, may_be_unnamed: bool) -> bool:
    """Whether a column of numbers is only the row's number."""
    if name == "Unnamed: 0" and (values == np.rint(values)).all():
        return True
    if not may_be_unnamed and name != "#" and _COUNTER_WORDS.isdisjoint(words_of(name)):
        return False
    steps = _steps(values)
    if name_key(name) in ("id", "index", "entryid") and len(steps) and (steps >= 1).all():
        return True
    return len(steps) >= (7 if may_be_unnamed else 2) and bool(np.mean(steps == 1) >= 0.9)


def tells_time(name: str, unit: str | None, values: np.ndarray, may_be_unnamed: bool) -> bool:
    """Whether a column of numbers is a clock. A response time, or T for temperature, does not rise steadily."""
    if is_time_name(name):
        return True
    words = words_of(name)
    has_time_unit = any(conversion(text, "s") for text in ([unit] if unit else words[-1:]))
    is_hinted = has_time_unit or (not _TIME_WORDS.isdisjoint(words) and not (unit and is_unit(unit)))
    if not is_hinted and not may_be_unnamed:
        return False
    steps = _steps(values)
    if len(steps) < (7 if may_be_unnamed else 1) or np.mean(steps > 0) < 0.9:
        return False
    low, high = np.quantile(steps, [0.25, 0.75])
    is_whole = (steps == np.rint(steps)).all()
    return bool(high <= (1.1 if may_be_unnamed and not is_whole else 3) * low or np.nanmin(values) > 5e8)
