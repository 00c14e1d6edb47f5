"""Numbers, as people and spreadsheets write them."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterable

from driftlet.data.units import is_unit
from driftlet.errors import DriftletError

_ABSENT = {
    "",
    "nan",
    "-nan",
    "na",
    "n/a",
    "n.a.",
    "null",
    "none",
    "-",
    "--",
    "\u2014",
    "\u2013",
    "?",
    "ovf",
    "<na>",
    "nat",
}
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?|[-+]?(?i:inf|infinity)", re.ASCII)
_WRITTEN = re.compile(r"([-+(]?)[$€£]?([.,]?\d(?:[\d.,]|[ '](?=\d{3}))*(?:[eE][-+]?\d+)?)([-)]?) ?(\D\S*)?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
CLOCK = re.compile(r"(\d{1,3}):(\d\d)(?::(\d\d))?(?:[.,:](\d+))?\s*(?i:([ap])\.?m\.?)?")
DATE = re.compile(
    r"(?:[A-Za-z]{3,9},? )?"
    rf"(?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|\d{{8}}(?=T)|{_DAY}[- /]?{_MONTH}[- /,]*\d\d(?:\d\d)?"
    rf"|{_MONTH}[- ]+{_DAY},?[- ](?:\d\d:[\d:]+ (?:[A-Z]+ )?)?\d{{4}})"
    r"(?:(?:T|_|,? +| at )\d\d?[:h\d][\d:.]*(?:,\d+)?(?: ?(?i:[ap]m))?(?: ?(?:[A-Z]{1,4})?(?:[-+][\d:]{2,5})?)"
    r"(?: \([\w ]+\))?)?"
    r"|\d{4}-(?:0\d|1[012])"
)


def is_absent(cell: str) -> bool:
    return cell.lower() in _ABSENT or (cell.startswith("#") and cell.isupper())  # a spreadsheet's #DIV/0!


def is_time(cell: str) -> bool:
    return bool(DATE.fullmatch(cell) or CLOCK.fullmatch(cell))


def _parts(cell: str) -> tuple[int, str, str | None] | None:
    """The sign, the digits with their marks, and the unit."""
    match = _WRITTEN.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))
    if not match or (match[1] == "(") != (match[3] == ")") or (match[4] and not is_unit(match[4])):
        return None
    return -1 if match[1] in ("-", "(") or match[3] else 1, re.sub("[ ']", "", match[2]), match[4]


def _own_mark(digits: str) -> str | None:
    """The decimal mark, if these digits can be read in only one way."""
    marks = [mark for mark in digits if mark in ".,"]
    if len(marks) > 1:
        return marks[-1] if marks[-1] != marks[0] else ".,".replace(marks[0], "")
    return marks[0] if marks and not _GROUPED[marks[0]].fullmatch(digits) else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of these cells prove. 1,234 and 1.234 prove none."""
    marked = (cell for cell in cells if ("." in cell or "," in cell) and not is_time(cell))
    marks = list(itertools.islice(filter(None, (_own_mark(parts[1]) for parts in map(_parts, marked) if parts)), 50))
    return max(".,", key=marks.count) if marks else None


def is_ambiguous(cell: str, mark: str) -> bool:
    parts = _parts(cell)
    return bool(parts and mark in parts[1] and not _own_mark(parts[1]))


def ambiguity(file: str, line: int, cell: str) -> DriftletError:
    return DriftletError(
        f"{file}: line {line} has {cell}, which could have decimals or thousands: give the decimal mark with --decimal"
    )


def number(cell: str, decimal: str = ".") -> tuple[float, str | None]:
    """A cell's value, NaN if it is no number, and its unit. `decimal` settles 1,234 and 1.234.

    >>> number("1.234,5"), number("(2)"), number("1,234 mV", ",")
    ((1234.5, None), (-2.0, None), (1.234, 'mV'))
    """
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell), None
    if not (parts := _parts(cell)):
        return math.nan, None
    sign, digits, unit = parts
    mark = _own_mark(digits) or decimal
    whole, _, fraction = digits.partition(mark)
    group = ".,".replace(mark, "")
    if group in whole and not _GROUPED[group].fullmatch(whole):
        return math.nan, None
    digits = f"{whole.replace(group, '')}{'.' if mark in digits else ''}{fraction}"
    return (
        (sign * float(digits), unit)
        if _PLAIN.fullmatch(digits) and digits[-1] != "," and not cell.endswith(",")
        else (math.nan, None)
    )


def is_value(cell: str) -> bool:
    return not math.isnan(number(cell)[0]) or is_time(cell)
