"""Readings in the text that a sketch prints to a serial port."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from driftlet.data.source import numbered_channels
from driftlet.data.units import is_unit, split_unit

_LONGEST_LINE = 1 << 16
_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|ovf)\b)"
_IS_NUMBER = re.compile(_NUMBER, re.ASCII).fullmatch
_PLAIN_NUMBER = r"(-?[0-9]++(?:\.[0-9]++)?+)"
_SPLIT_AT_NUMBERS = re.compile(rf"(?<=[:=,\s]){_PLAIN_NUMBER}", re.ASCII).split
_MOST_WORDINGS = 256
_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00\ufeff]")
# The Arduino IDE's "12:00:00.123 -> ", PlatformIO's "12:00:00.123 > ", and most terminals' "[12:00:00.123] ".
_CLOCK = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:]\d+|,\d{3}(?= ))?"
# With only a space, the rest must be unlike a table's next cell: no UTC offset, and no one number with its marks.
_LISTED = r"(?![-+][01]\d[03]0,|-?\d{1,3}(?:[.,]\d{3})+[.,]\d+\s*$)-?\d+(?:\.\d+|, ?-?[\d.]+)(?:, ?-?[\d.]+)+,?\s*$"
_NAMED = r"(?:[A-Za-z]\w* ?[:=] ?-?\d[\d.]*[ ,]*){2,}+\s*$"
_LEVEL = r"(?:(?:- )?(?:INFO|DEBUG)[ :-]+|<(?:inf|dbg)> \w+: )?"
_PREFIX = re.compile(rf"({_CLOCK})(?: -?> ?|[ \t]{_LEVEL}(?={_LISTED}|{_NAMED}))|\[({_CLOCK})(?:,\d{{3}})?\] ?{_LEVEL}")
_IDF_PREFIX = re.compile(r"[EWIDV] \((\d{1,10})\) [^:]+: ")
_WRAPPED = re.compile(r"(?:[(\[]([^,()\[\]]++,[^()\[\]]*)[)\]]|((?:[^,;]++,){2}[^;]*\d);)(\s*)")
"""A tuple or list as MicroPython prints it, or a row that ends in a semicolon."""
_BYTES = re.compile(r"b'([^']*?)(?:\\r)?\\n'(\s*)")
"""What Python prints of a line from pyserial."""
_NAME = re.compile(r"([^\W\d][\w ./^°%()\[\]-]{0,60}?)\s*[:=]")
_VALUE = re.compile(rf"[\s,;|]*({_NUMBER})(?![\d:.])")
_UNIT = re.compile(r" ?(\*C|[^\s,;|:=]+)(?=[\s,;|]|$)(?!\s*[:=])")
_BETWEEN = re.compile(r"[\s,;|>]*")
_BANNER = re.compile(
    r"[.!:]$|\b(ready|start(ed|ing)|init\w*|found|connect(ed|ing)|begin|ok|done|hello|boot\w*|test|success\w*)\b", re.I
)


def clean(line: str) -> tuple[str | None, str]:
    """The time that a terminal or logger put before the line, if any, and the rest without colours or wrapping.

    >>> clean("12:00:00.5 -> (1, 2)"), clean("I (61500) imu: 1,2,3;")
    (('12:00:00.5', '1, 2'), ('0:01:01.500', '1,2,3'))
    """
    line, clock = _NOISE.sub("", line), None
    if prefix := _PREFIX.match(line):
        line, clock = line[prefix.end() :], prefix[1] or prefix[2]
    if printed := _BYTES.fullmatch(line):
        line = printed[1].replace("\\t", "\t") + printed[2]
    if prefix := _IDF_PREFIX.match(line):
        minutes, ms = divmod(int(prefix[1]), 60_000)
        line, clock = line[prefix.end() :], f"{minutes // 60}:{minutes % 60:02}:{ms / 1000:06.3f}"
    if wrapped := _WRAPPED.fullmatch(line):
        line = (wrapped[1] or wrapped[2]) + wrapped[3]
    return clock, line


def is_banner(text: str) -> bool:
    """Whether this reads as a sketch's greeting, and not as the names of columns."""
    return bool(_BANNER.search(text.strip()))


def _number(text: str) -> float:
    return math.nan if text.lower().endswith("ovf") else float(text)  # Arduino prints "ovf" for a huge float


def _cells(text: str) -> list[str]:
    if re.search(r"[;\t]", text) and not re.search(r"\.|,\s|,$", text):
        text = text.replace(",", ".")
    return re.split(r"\s*[,;|]\s*|\s+", text.strip().rstrip(",;| \t"))


def bare_values(text: str) -> tuple[float, ...] | None:
    """The numbers of a line that has nothing else.

    >>> bare_values("1.5, -2,\\t3,"), bare_values("1,5;2"), bare_values("3 axes")
    ((1.5, -2.0, 3.0), (1.5, 2.0), None)
    """
    cells = _cells(text)
    return tuple(map(_number, cells)) if all(map(_IS_NUMBER, cells)) else None


def named_values(text: str) -> dict[str, tuple[float, str | None]]:
    """Each name's value and unit, in a line that has nothing else.

    >>> named_values("Level: 60.5 cm, acc=1 2")
    {'Level': (60.5, 'cm'), 'acc 1': (1.0, None), 'acc 2': (2.0, None)}
    """
    text, found = text.strip(), {}
    if text.startswith("{"):
        try:
            record = json.loads(text if '"' in text else text.replace("'", '"'))  # as Python prints a dict
            return {key: (float(value), None) for key, value in record.items() if type(value) in (int, float)}
        except ValueError, OverflowError, RecursionError:
            return {}
    at, group = 0, ""
    while (between := _BETWEEN.match(text, at)) and between.end() < len(text):
        if not (heading := _NAME.match(text, between.end())):
            return {}
        (name, unit), at, values = split_unit(heading[1]), heading.end(), []
        while value := _VALUE.match(text, at):
            values.append(_number(value[1]))
            at = value.end()
        if (suffix := _UNIT.match(text, at)) and (is_unit(suffix[1]) or suffix.end() == len(text)):
            unit, at = suffix[1], suffix.end()
        if not values:
            group = name + " "
        elif name.endswith((" X", " x")) and not group:  # "Rotation X: 1, Y: 2, Z: 3"
            group, name = name[:-1], name[-1]
        for index, number in enumerate(values, 1):
            found[group + name + (f" {index}" if len(values) > 1 else "")] = number, unit
    if unit_of_last := found and next(reversed(found.values()))[1]:
        is_vector = len(found) == 3 and "".join(name[-1] for name in found).lower() == "xyz"
        return {name: (number, unit or unit_of_last) for name, (number, unit) in found.items()} if is_vector else found
    return found


class Reading(NamedTuple):
    values: tuple[float, ...]
    """One for each of the parser's channels; NaN where the sketch printed none."""
    line: int
    """Where it starts, counting from 1."""
    clock: str | None
    """The time that a terminal put before that line."""


class LineParser:
    """Learns a sketch's format from its first lines, then gives its readings. Other lines go to `log`.

    A reading is a line of numbers, a line of `name: value` pairs or of JSON, or several such named lines in a row.

    >>> parser = LineParser(learn=3)
    >>> lines = ["IMU ready", "x,y", ".5,2", "1,2", "3,4", "low battery", "5,6"]
    >>> [reading.values for line in lines for reading in parser.feed(line)], parser.channels
    ([(0.5, 2.0), (1.0, 2.0), (3.0, 4.0), (5.0, 6.0)], ('x', 'y'))
    """

    def __init__(self, learn: int = 12) -> None:
        """`learn` is how many lines with numbers are held back, to tell the readings from a banner or a cut line."""
        self.channels: tuple[str, ...] = ()
        """Empty until the format is learnt."""
        self.units: tuple[str | None, ...] = ()
        self.log: list[tuple[int, str]] = []
        """Lines that are not readings, with their numbers. The caller takes them out."""
        self._learn, self._count, self._is_bare = learn, 0, True
        self._held: list[tuple[int, str | None, str]] = []
        self._headings: dict[int, list[str]] = {}
        self._wordings: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._usual: re.Pattern[str] | None = None
        self._open: dict[str, float] = {}
        self._opened: tuple[int, str | None] = (0, None)

    def feed(self, line: str) -> list[Reading]:
        """The readings that this line completes: none or one, or all those held back once the format is learnt."""
        self._count += 1
        clock, text = clean(line[:_LONGEST_LINE])
        if not (text := text.strip()):
            return []
        if self.channels:
            return self._parse(self._count, clock, text)
        if bare_values(text) or named_values(text):
            self._held.append((self._count, clock, text))
            return self._settle() if len(self._held) >= self._learn else []
        cells = re.split(r"\s*[,;|\t]\s*" if re.search(r"[,;|\t]", text) else r"\s+(?![(\[])", text.strip("#,;| \t"))
        if not is_banner(text) and len(set(cells)) == len(cells) and all(cell[:1].isalpha() for cell in cells):
            self._headings[len(cells)] = cells
        self.log.append((self._count, text))
        return []

    def feed_all(self, lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray, list[str | None]]:
        """The values, lines and clocks of the readings. Lines that are worded as the first whole one take one match."""
        rows: list[tuple[Any, ...]] = []
        places = []
        for line in lines:
            if self._usual and not self._open and (found := self._usual.fullmatch(line)):
                self._count += 1
                rows.append(found.groups())
                places.append(self._count)
            else:
                for reading in self.feed(line):
                    rows.append((reading.clock, *reading.values))
                    places.append(reading.line)
        cells = np.array(rows, object).reshape(len(rows), 1 + len(self.channels))
        return cells[:, 1:].astype(float), np.array(places, int), cells[:, 0].tolist()

    def finish(self) -> list[Reading]:
        """What is still held back when the text ends."""
        return (self._settle() if self._held else []) + self._close()

    def _settle(self) -> list[Reading]:
        held, self._held = self._held, []
        widths = Counter(len(values) for _, _, text in reversed(held) if (values := bare_values(text)))
        named = [pair for _, _, text in held for pair in named_values(text).items()]
        names = Counter(name for name, _ in named)
        self._is_bare = max(widths.values(), default=0) >= max(names.values(), default=0)
        if self._is_bare:
            width = widths.most_common(1)[0][0]
            self.channels, self.units = zip(
                *map(split_unit, self._headings.get(width, numbered_channels(width))), strict=True
            )
        else:
            self.channels = tuple(name for name, count in names.items() if 2 * count > max(names.values()))
            self.units = tuple(dict(named)[name][1] for name in self.channels)
        return [reading for line in held for reading in self._parse(*line)]

    def _parse(self, line: int, clock: str | None, text: str) -> list[Reading]:
        if self._is_bare:
            if (values := bare_values(text)) and len(values) == len(self.channels):
                return [Reading(values, line, clock)]
        elif known := self._known_values(text):
            readings = self._close() if known.keys() & self._open.keys() or self.channels[0] in known else []
            if not self._open:
                self._opened = line, clock
            self._open |= known
            return readings + (self._close() if len(self._open) == len(self.channels) else [])
        self.log.append((line, text))
        return []

    def _known_values(self, text: str) -> dict[str, float]:
        """A sketch prints the same words around its numbers each time, so each such wording is parsed only once."""
        parts = _SPLIT_AT_NUMBERS(text)
        wording, numbers = tuple(parts[::2]), list(map(float, parts[1::2]))
        if names := self._wordings.get(wording):
            return dict(zip(names, numbers, strict=True))
        known = {name: value for name, (value, _) in named_values(text).items() if name in self.channels}
        if list(known.values()) == numbers and len(self._wordings) < _MOST_WORDINGS:
            self._wordings[wording] = tuple(known)
            if not self._usual and tuple(known) == self.channels:
                pattern = _PLAIN_NUMBER.join(map(re.escape, wording))
                self._usual = re.compile(rf"(?:({_CLOCK}) -?> ?)?{pattern}\s*")
        return known

    def _close(self) -> list[Reading]:
        values, self._open = self._open, {}
        return [Reading(tuple(values.get(name, math.nan) for name in self.channels), *self._opened)] if values else []
