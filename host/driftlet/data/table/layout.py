"""Finding the table in a text file: its separator, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from driftlet.data.lines import is_banner
from driftlet.data.table.cells import ambiguity, decimal_mark, is_absent, is_ambiguous, is_time, is_value
from driftlet.data.table.roles import is_time_name
from driftlet.data.units import is_unit, split_unit
from driftlet.errors import DriftletError

SPACES = " "
ONE_COLUMN = "\x1f"
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces", ONE_COLUMN: "one column"}
_MOST_LINES_IN_A_CELL = 200
_JUDGED_CELLS = 300
_RULE = "-=+|:,; \t\n"
"""What a line under a header is drawn with."""
_SETTING = re.compile(r"[^\W\d]\w*( [^\W\d]+)*")
"""The name before an instrument's setting for each channel."""


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    """Cells in a usual row, with any that a trailing separator makes."""
    headings: list[str] | None
    header_lines: tuple[int, ...]
    start: int
    """The index of the first line after the header."""
    has_values: list[bool]
    """For each column: numbers or times, not text."""
    decimal: str | None
    rows: int
    """Lines of the sample that are rows with a value."""


def split(lines: Sequence[str], at: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts at a line, and how many lines it takes. A stray quote is only a character."""
    line = lines[at].strip() if separator == SPACES else lines[at]
    if '"' in line:
        following = (lines[index] for index in range(at + 1, min(len(lines), at + _MOST_LINES_IN_A_CELL)))
        reader = csv.reader(
            (text for part in ([line], following) for text in part),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            return [cell.strip() for cell in next(reader)], reader.line_num
        except csv.Error:
            return [cell.strip().strip('"') for cell in line.split(separator)], 1
    return line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)], 1


def _rows(lines: Sequence[str], separator: str) -> dict[int, list[str]]:
    rows, at = {}, 0
    while at < len(lines):
        cells, count = split(lines, at, separator)
        if any(cells):
            rows[at] = cells
        at += count
    return rows


def trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _usual(rows: list[list[str]]) -> list[list[str]]:
    """The rows of the commonest width."""
    widths = Counter(len(cells) for cells in reversed(rows))
    width = widths.most_common(1)[0][0] if widths else 0
    return [cells for cells in rows if len(cells) == width]


def _judged(rows: list[list[str]]) -> list[list[str]]:
    """Enough rows to judge the columns by, from all over the sample."""
    return rows[:: -max(1, len(rows) // max(8, _JUDGED_CELLS // len(rows[0])))]


def _choose_separator(lines: Sequence[str], is_one_column: bool) -> tuple[str, dict[int, list[str]], list[list[str]]]:
    """Of the separators that give rows of one width, the one that leaves the most of the text as values."""
    text, found = "".join(lines), []
    for separator in SEPARATORS:
        if separator not in text and separator != ONE_COLUMN:
            continue
        rows = _rows(lines, separator)
        usual = _usual([cells for cells in rows.values() if any(map(is_value, cells)) and cells[0][:1] != "#"])
        if separator == ONE_COLUMN and not is_one_column:
            usual = [cells for cells in usual if not re.search(r"\d,\d|^[^:]*\d \d[^:]*$", cells[0])]
        if usual and (len(usual[0]) > 1 or separator == ONE_COLUMN):
            sizes = [sum(len(cell) for cell in cells if is_value(cell)) for cells in _judged(usual)]
            is_prose = separator == SPACES and 3 * sum(sizes) < sum(len("".join(cells)) for cells in _judged(usual))
            if not is_prose:
                found.append((sum(sizes) / len(sizes) * (0.8 if separator == SPACES else 1), separator, rows, usual))
    if found:
        most = max(len(usual) for *_, usual in found)
        return max((entry for entry in found if len(entry[3]) >= 0.7 * most), key=lambda entry: entry[0])[1:]
    separator = max("\t;|,", key=lines[0].count) if re.search("[\t;|,]", lines[0]) else ONE_COLUMN
    return separator, _rows(lines, separator), []


def _heading_cells(line: str, separator: str) -> list[str]:
    line = re.sub(r"(?i)^\s*([#%;] *(headers?|fields|columns)[:,\t]\s*|(#|%|//)+ *(?=[^\W\d]))", "", line)
    if separator == SPACES and '"' not in line:
        return re.split(r"\s*,\s*|\s+(?![(\[])", line.strip())
    return trimmed(split([line], 0, separator)[0])


def _is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_absent(cell)]
    marked = [
        cell[0] in "([" or is_unit(cell) or cell.lower().rstrip("s:") == "unit" or "yy" in cell.lower()
        for cell in filled
    ]
    return 2 * sum(marked) >= len(filled)


def _is_numbering(cells: list[str]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    numbers = [cell for cell in cells if cell.isdigit()]
    return len(numbers) >= max(2, len(cells) - 2) and numbers == [str(index) for index in range(len(numbers))]


def find_layout(name: str, lines: Sequence[str], decimal: str | None) -> Layout:
    """From the first few hundred lines, of which some are not blank."""
    first_text = next(line.strip() for line in lines if line.strip())
    is_lone_name = re.fullmatch(r"[^\W\d]\w*", split_unit(first_text)[0]) and not is_banner(first_text)
    separator, rows, usual = _choose_separator(lines, decimal == "," or bool(is_lone_name and ".csv" in name.lower()))
    if not usual:
        at, cells = next(iter(rows.items()), (0, [""]))
        return Layout(separator, len(cells), cells, (at,), at + 1, [False] * len(cells), decimal, 0)

    width, judged = len(usual[0]), _judged(usual)
    columns = [[cell for cell in column if not is_absent(cell)] for column in zip(*judged, strict=True)]
    has_values = [2 * sum(map(is_value, column)) >= max(1, len(column)) for column in columns]
    filled = max(len(trimmed(cells)) for cells in judged)

    def is_row(cells: list[str]) -> bool:
        if has_values[0] and _SETTING.fullmatch(cells[0]) and not is_absent(cells[0]):
            return False
        values = sum(is_value(cell) for cell, wanted in zip(cells, has_values, strict=False) if wanted)
        return filled <= len(cells) and len(trimmed(cells)) <= width and 2 * values > sum(has_values)

    first = next((at for at, cells in rows.items() if is_row(cells)), next(at for at in rows if rows[at] is usual[0]))
    headings, header_lines = _find_header(name, lines, [at for at in rows if at <= first], separator, filled, width)
    if headings and _is_numbering(headings):
        headings = [f"ch{int(cell) + 1}" if cell.isdigit() else cell for cell in headings]
    if not headings:  # rows above the first full one may only lack some values
        above = (at for at, cells in rows.items() if at < first and len(cells) == width)
        first = next((at for at in above if all(is_absent(cell) or is_value(cell) for cell in rows[at])), first)
    if decimal is None:
        cells = [cell for column, wanted in zip(columns, has_values, strict=True) if wanted for cell in column]
        decimal = decimal_mark(cells)
    if decimal is None and separator == ";":
        decimal = _mark_beside_semicolons(name, {at: cells for at, cells in rows.items() if at >= first})
    width = max(width, len(headings or ()))
    has_values += [False] * (width - len(has_values))
    start = header_lines[-1] + 1 if header_lines else first
    return Layout(separator, width, headings, header_lines, start, has_values, decimal, len(usual))


def _mark_beside_semicolons(name: str, rows: dict[int, list[str]]) -> str | None:
    """Spreadsheets use semicolons where 1,234 has decimals, and there 1.234 may well be a thousand and more."""
    cells = [(at, cell) for at, row in rows.items() for cell in row if "," in cell or "." in cell]
    if mark := decimal_mark(cell for _, cell in cells):
        return mark
    if any(is_ambiguous(cell, ",") for _, cell in cells):
        return ","
    for at, cell in cells:
        if is_ambiguous(cell, "."):
            raise ambiguity(name, at + 1, cell)
    return None


def _is_flawed_row(cells: list[str], row: list[str]) -> bool:
    """Like `row`, but for a missing or spoilt value: it has a time where that has one, or a NaN beside a value."""
    pairs = list(zip(cells, row, strict=False))
    has_gap = any(cell and is_absent(cell) and is_value(other) for cell, other in pairs)
    return any(is_time(cell) and is_time(other) for cell, other in pairs) or (has_gap and any(map(is_value, cells)))


def _find_header(
    name: str, lines: Sequence[str], places: list[int], separator: str, filled: int, width: int
) -> tuple[list[str] | None, tuple[int, ...]]:
    """The headings, with any row of units folded in. `places` are the lines with text, down to the first row."""
    *above, first = [(at, _heading_cells(lines[at], separator)) for at in places]
    words = [(at, cells) for at, cells in above if cells and 2 * sum(map(is_value, cells)) < len(cells)]
    words = [(at, cells) for at, cells in words if not _is_flawed_row(cells, first[1]) and lines[at].strip(_RULE)]

    def is_header(at: int, cells: list[str]) -> bool:
        is_chatter = is_banner(lines[at]) and (separator in (SPACES, ONE_COLUMN) or lines[at].strip()[-1] in "!:")
        is_setting = cells[0].endswith(":") or any(map(is_value, cells[1:2] if len(trimmed(cells)) < 4 else []))
        return len(cells) >= filled and 2 * cells.count("") <= len(cells) and not is_chatter and not is_setting

    fitting = [(at, cells) for at, cells in words if is_header(at, cells) and len(cells) <= width]
    is_wider = words[-1:] == above[-1:] != [] and separator not in (SPACES, ONE_COLUMN) and is_header(*words[-1])
    if is_wider and width < len(words[-1][1]) <= 2 * width and all(_is_units(cells) for _, cells in fitting):
        return words[-1][1], (words[-1][0],)
    if not fitting:
        has_names = any(cell.lower() in ("time", "timestamp", "date", "label") for cell in first[1])
        if has_names or (_is_numbering(first[1]) and len(first[1]) > 2):
            return first[1], (first[0],)
        if words and words[-1] == above[-1] and separator not in (SPACES, ONE_COLUMN):
            at, cells = words[-1]
            if 1 < len(cells) < filled and all(split_unit(cell)[0].isidentifier() for cell in cells):
                raise DriftletError(
                    f"{name}: line {at + 1} names {len(cells)} columns, and the rows have {filled}: mend the header, "
                    "or save with semicolons if the numbers have decimal commas"
                )
        return None, ()
    at, headings = fitting[-1]
    if len(fitting) > 1 and _is_units(headings):
        at, headings = fitting[-2]
    # A data logger may describe its columns in several more lines, below the one that names its time.
    timed = [(place, cells) for place, cells in fitting if len(set(cells)) == len(cells) and is_time_name(cells[0])]
    if timed and not any(map(is_time_name, headings)) and places[-1] - timed[-1][0] <= 3:
        at, headings = timed[-1]
    below = next(((place, cells) for place, cells in words if place > at and _is_units(cells)), None)
    if not below or not any(not is_absent(cell) for cell in below[1]):
        return headings, (at,)
    units = [cell.strip("()[] ") for cell in below[1]] + [""] * len(headings)
    return [
        f"{heading} ({unit})"
        if not is_absent(unit) and unit.lower().rstrip("s:") != "unit" and not split_unit(heading)[1]
        else heading
        for heading, unit in zip(headings, units, strict=False)
    ], (at, below[0])
