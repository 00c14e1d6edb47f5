"""Tables in text: separated values, and what a sketch printed."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pandas as pd

from driftlet.data.left_out import LeftOut
from driftlet.data.limits import MOST_COLUMNS, check_table
from driftlet.data.lines import LineParser, clean, named_values
from driftlet.data.options import Options
from driftlet.data.table.layout import SEPARATORS, SPACES, Layout, find_layout, split, trimmed
from driftlet.data.table.raw import PREFIX_TIME, RESTART, Raw, distinct
from driftlet.data.table.records import open_json, open_json_lines
from driftlet.data.table.stamp import take_stamp
from driftlet.errors import DriftletError

BLOCK_CHARACTERS = 1 << 19
LONGEST_LINE = 1 << 24
UNDECODED = re.compile(r"\\x[89a-f][0-9a-f]")
"""How a byte that is not of the file's encoding appears."""
_SAMPLE_LINES = 300
_JSON = re.compile(r'(?:\s*+(?:```|//|#|/\*).*\n)*\s*+(?=\{\s*(?:"|//)|\[\s*[\[{\]])')
_REBOOT = re.compile(r"\brst:0x|\bets [A-Z][a-z]{2} |ESP-ROM:|soft reboot")


def wrong_encoding(name: str, text: str) -> DriftletError:
    return DriftletError(
        f"{name} is not UTF-8 text ({text[:40]!r}): save it as UTF-8, or give --encoding, such as cp1252 or utf-16"
    )


def _blocks(name: str, file: IO[str], head: str) -> Iterator[list[str]]:
    """Whole lines, cut where no quoted cell is open."""
    while head:
        end = file.readline(LONGEST_LINE)
        if len(end) == LONGEST_LINE:
            raise DriftletError(f"{name} has a line of over {LONGEST_LINE >> 20} MB: save one row a line")
        parts = [head, end]
        quotes = head.count('"') + end.count('"')
        while quotes % 2 and len(parts) < 200:
            parts.append(file.readline(BLOCK_CHARACTERS))
            quotes += parts[-1].count('"')
        yield io.StringIO("".join(parts)).readlines()
        head = file.read(BLOCK_CHARACTERS)


def open_text(name: str, file: IO[str], options: Options) -> Raw:
    stamp, head = take_stamp(name, file.read(BLOCK_CHARACTERS))
    if head[:2000].count("\0") > len(head[:2000]) / 4 and head.strip("\0")[:200].count("\0") > 2:
        raise wrong_encoding(name, head[:12])
    if not clean(head)[1].strip():
        raise DriftletError(f"{name} is empty")
    starts = [clean(line)[1].strip() for line in head.split("\n", 100)[:100] if line.strip()]
    is_json_lines = 2 * sum(line.startswith('{"') or line.startswith('{ "') for line in starts) > len(starts) > 1
    document = _JSON.match(head)
    if document and not (is_json_lines and head[document.end() :].partition("\n")[0].rstrip(", ").endswith("}")):
        return open_json(name, head[document.end() :], file)
    blocks = _blocks(name, file, head)
    first = next(blocks)
    blocks = itertools.chain([first], blocks)
    if is_json_lines:
        return open_json_lines(name, blocks)
    for line in first:
        if len(line) > MOST_COLUMNS:
            counts = (line.count(separator) + 1 for separator in SEPARATORS if separator != SPACES)
            check_table(name, max(*counts, len(line.split(None, MOST_COLUMNS))))
    banner = next((at for at, line in enumerate(first) if re.match(r"\W*\d", line)), 0)
    sizes = itertools.accumulate(map(len, first[banner : banner + _SAMPLE_LINES]))
    clocks, sample = zip(*map(clean, first[: banner + max(30, sum(size < 50_000 for size in sizes))]), strict=True)
    if not any(line.strip() for line in sample):
        clocks, sample = zip(*map(clean, first), strict=True)
    layout = find_layout(name, sample, options.get("decimal"))
    if sum(bool(named_values(line)) for line in sample if len(line) < 2000 and re.search("[:=]", line)) >= max(
        2, layout.rows
    ) and not (layout.headings and sum(layout.has_values) > 1):
        left_out = LeftOut()
        return Raw("serial text with names", _named_frames(blocks, left_out), left_out)
    if bad := next(filter(UNDECODED.search, layout.headings or ()), None):
        raise wrong_encoding(name, bad)
    rows = _Rows(layout, 2 * sum(map(bool, clocks)) > len(clocks), list(sample) != first[: len(sample)])
    return Raw(
        "driftlet recording"
        if stamp
        else f"text, {SEPARATORS[layout.separator]}{', decimal commas' if layout.decimal == ',' else ''}",
        rows.frames(blocks),
        rows.left_out,
        is_named=layout.headings is not None,
        decimal=layout.decimal,
        rate_hz=stamp.rate_hz if stamp else None,
        stamp=stamp,
    )


def _named_frames(blocks: Iterable[list[str]], left_out: LeftOut) -> Iterator[pd.DataFrame]:
    parser = LineParser(learn=200)

    def parts() -> Iterator[tuple[np.ndarray, np.ndarray, list[str | None]]]:
        yield from map(parser.feed_all, blocks)
        if last := parser.finish():
            values, numbers, clocks = zip(*last, strict=True)
            yield np.array(values), np.array(numbers), list(clocks)

    for values, numbers, clocks in parts():
        if len(numbers):
            pairs = zip(parser.channels, parser.units, strict=True)
            frame = pd.DataFrame(values, numbers, [f"{name} ({unit})" if unit else name for name, unit in pairs])
            yield frame.assign(**{PREFIX_TIME: np.array(clocks, object)}) if any(clocks) else frame
        for number, text in parser.log:
            left_out.add(number, "not a reading", text)
        parser.log.clear()


class _Rows:
    """Sorts lines into rows and the rest, and has pandas parse the rows."""

    def __init__(self, layout: Layout, has_prefix: bool, needs_cleaning: bool) -> None:
        self.left_out = LeftOut()
        self._layout, self._has_prefix, self._needs_cleaning = layout, has_prefix, needs_cleaning
        self._separator = "\t" if layout.separator == SPACES else layout.separator
        self._least = max((index + 1 for index, wanted in enumerate(layout.has_values) if wanted), default=1)
        cell, mark = rf'(?:"[^"]*+"|[^"{self._separator}]*+)', re.escape(self._separator)
        self._is_whole = re.compile(rf"{cell}(?:{mark}{cell}){{{layout.width - 1}}}\n?").fullmatch
        self._opening: set[str] = set()
        self._is_restarted = False
        headings = (layout.headings or []) + [""] * layout.width
        self._headings = distinct(
            [heading or f"column {index + 1}" for index, heading in enumerate(headings[: layout.width])]
        )
        if layout.headings and not layout.headings[0]:
            self._headings[0] = "Unnamed: 0"

    def frames(self, blocks: Iterable[list[str]]) -> Iterator[pd.DataFrame]:
        offset, layout = 0, self._layout
        for lines in blocks:
            clocks, text = None, "".join(lines)
            if self._needs_cleaning or "\x1b" in text or "\0" in text or "\ufeff" in text:
                clocks, lines = map(list, zip(*map(clean, lines), strict=True))
                lines = [line or "\n" for line in lines]
            start = 0 if offset else layout.start
            for at, line in enumerate(lines[:start]):
                self._opening.add(line.strip())
                if at not in layout.header_lines and line.strip(" \t\n,;"):
                    self.left_out.add(at + 1, "above the table", line)
            places, rows, restarts = self._sort(lines, start, offset, '"' in text or "#" in text)
            if rows:
                frame = self._parse(rows).set_axis(np.add(places, offset + 1))
                if clocks and self._has_prefix:
                    frame = frame.assign(**{PREFIX_TIME: [clocks[at] for at in places]})
                yield frame.assign(**{RESTART: np.isin(places, restarts)}) if restarts else frame
            offset += len(lines)

    def _sort(self, lines: list[str], at: int, offset: int, has_marks: bool) -> tuple[list[int], list[str], list[int]]:
        """Where the rows start, their text with exactly the layout's cells, and which follow lost readings."""
        layout, separator = self._layout, self._separator
        count, is_spaced = layout.width - 1, layout.separator == SPACES
        rows = ["\t".join(line.split()) + "\n" for line in lines[at:]] if is_spaced else lines[at:]
        is_plain = not has_marks and not self._is_restarted and self._opening.isdisjoint(map(str.strip, lines[at:]))
        if is_plain and set(map(str.count, rows, itertools.repeat(separator))) == {count}:
            return list(range(at, len(lines))), rows, []
        places, rows, restarts = [], [], []
        while at < len(lines):
            line, taken, row = lines[at], 1, None
            if line.strip() in self._opening and line.strip(" \t\n,;"):
                self._leave(offset + at, "the opening text again", line, True)
            elif line.startswith("# ") or (line.startswith("#") and line.count(separator) != count):
                self._leave(offset + at, "a comment", line, False)
            elif not is_spaced and (self._is_whole(line) if '"' in line else line.count(separator) == count):
                row = line
            else:
                cells, taken = split(lines, at, layout.separator)
                if any(cells) and len(cells) >= self._least and len(trimmed(cells)) <= layout.width:
                    cells = [cell.replace('"', '""') for cell in cells] + [""] * layout.width
                    row = '"' + f'"{separator}"'.join(cells[: layout.width]) + '"\n'
                elif any(cells):
                    is_cut = bool(re.match(r"\s*[-+.,;\d]", line))
                    reason = "too few or too many cells" if is_cut or len(cells) > layout.width else "not a row"
                    self._leave(offset + at, reason, line, is_cut or bool(_REBOOT.search(line)))
                    taken = 1
            if row:
                if self._is_restarted:
                    restarts.append(at)
                self._is_restarted = False
                places.append(at)
                rows.append(row)
            at += taken
        return places, rows, restarts

    def _leave(self, index: int, reason: str, line: str, is_loss: bool) -> None:
        self.left_out.add(index + 1, reason, line)
        self._is_restarted |= is_loss

    def _parse(self, rows: list[str]) -> pd.DataFrame:
        layout = self._layout
        is_comma_twice = layout.decimal == self._separator  # only quotes tell them apart, and pandas cannot
        kinds = zip(self._headings, layout.has_values, strict=True)
        return pd.read_csv(
            io.BytesIO("".join(rows).encode()),
            sep=self._separator,
            names=self._headings,
            dtype={name: "object" for name, has_values in kinds if is_comma_twice or not has_values} or None,
            decimal="." if is_comma_twice else layout.decimal or ".",
            keep_default_na=False,
            na_values=["", "nan", "NaN"],
            skip_blank_lines=False,
            low_memory=False,
        )
