"""Dated texts, cleaned and in time order, with the terms of each."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Unpack

import numpy as np
from scipy import sparse

from driftlet.data.options import Options
from driftlet.data.plurals import counted
from driftlet.data.table import read_table
from driftlet.errors import DriftletError
from driftlet.foresee.cleaning import clean, terms_of
from driftlet.foresee.rising import Counts
from driftlet.health.periods import DAY

LONGEST_TEXT = 2_000
"""Characters. The rest of a longer text is not read."""
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}[.,;:!?]?(?!\S)")
"""No link, file name or order number."""
_HEADING = re.compile(r"(term|word|keyword|phrase|caption|object|label|name|text)s?", re.I)
_PROSE = 2.5
"""Words in a row, on average."""
_MOST_CATEGORIES = 20


class Corpus:
    """`seconds` are since 1970: in UTC if `is_utc`, and else as the wall clock showed them.

    A text that comes again on the same day is a repeat. On another day it counts: the pump still leaks.
    """

    def __init__(self, seconds: Iterable[float], texts: Iterable[str], is_utc: bool = True) -> None:
        self.is_utc, self.notes, self.repeats = is_utc, list[str](), 0
        self.texts: list[str] = []
        self.columns: dict[str, int] = {}
        """Of `has`, by stem."""
        self.words: list[str] = []
        """For each column, the word as it was first written."""
        times, found, ends, today, seen = [], [], [0], None, set[str]()
        for time, text in sorted(zip(seconds, (clean(text[:LONGEST_TEXT]) for text in texts), strict=True)):
            if today != time // DAY:
                today, seen = time // DAY, set()
            if (key := " ".join(re.findall(r"\w+", text.casefold()))) in seen:
                self.repeats += 1
            elif terms := terms_of(text):
                seen.add(key)
                found += [self._column(*term) for term in terms.items()]
                ends.append(len(found))
                times.append(time)
                self.texts.append(text)
        self.seconds = np.array(times, float)
        self.has = sparse.csr_array((np.ones(len(found), np.int32), found, ends), (len(times), len(self.words)))
        """1 where a text has a term."""
        self._by_term = self.has.tocsc()

    def _column(self, stem: str, word: str) -> int:
        if stem not in self.columns:
            self.columns[stem] = len(self.words)
            self.words.append(word)
        return self.columns[stem]

    def between(self, start: float, end: float) -> range:
        """The rows from one time up to another."""
        return range(*np.searchsorted(self.seconds, [start, end]).tolist())

    def counts(self, rows: range) -> Counts:
        return Counts(self.has[rows.start : rows.stop].sum(axis=0), len(rows))

    def having(self, column: int, rows: range) -> np.ndarray:
        """Those of these rows that have a term."""
        starts = self._by_term.indptr
        every = self._by_term.indices[starts[column] : starts[column + 1]]
        return every[slice(*np.searchsorted(every, [rows.start, rows.stop]))]

    def spellings(self, columns: Iterable[int], rows: Iterable[int]) -> list[str]:
        """The commonest word for each of these terms, in these texts."""
        used = Counter(term for row in rows for term in terms_of(self.texts[row]).items())
        best = {self.columns[stem]: word for (stem, word), _ in reversed(used.most_common())}
        return [best[column] for column in columns]

    def date(self, seconds: float) -> datetime:
        return datetime(1970, 1, 1, tzinfo=UTC if self.is_utc else None) + timedelta(seconds=seconds)


def _text_columns(path: object, columns: dict[str, np.ndarray], asked: Sequence[str]) -> list[str]:
    """Unless asked, every column of prose, such as a title and a description; or else the wordiest."""
    names = {name.strip().casefold(): name for name in columns}
    if not names:
        raise DriftletError(f"{path} has no column of text; it needs a date and some words in each row.")
    for name in asked:
        if name.strip().casefold() not in names:
            raise DriftletError(f"{path} has no text column {name!r}; it has {', '.join(columns)}.")
    if asked:
        return [names[name.strip().casefold()] for name in asked]
    words = {name: len(_PLAIN_WORD.findall(" ".join(cells))) / len(cells) for name, cells in columns.items()}
    varied = [name for name in columns if len(set(columns[name])) > min(_MOST_CATEGORIES, len(columns[name]) // 2)]
    if prose := [name for name in varied if words[name] >= _PROSE]:
        return prose
    return [max(words, key=words.__getitem__)]


def read_corpus(path: str | os.PathLike[str], text_columns: Sequence[str] = (), **options: Unpack[Options]) -> Corpus:
    """Any table with a column of dates and one of text."""
    table = read_table(path, **options)
    if not (table.time and table.time.is_date):
        raise DriftletError(f"{path} has no column of dates; add one, or name it with --time-column.")
    chosen = _text_columns(path, table.text, text_columns)
    texts = (" - ".join(filter(None, cells)) for cells in zip(*(table.text[name] for name in chosen), strict=True))
    corpus = Corpus(table.time.seconds.tolist(), texts, table.time.is_utc)
    if not corpus.texts:
        raise DriftletError(f"{path} has no words in {', '.join(chosen)}; name the column with --text-column.")
    corpus.notes += table.notes
    if len(table.text) > 1 and not text_columns:
        corpus.notes.append(f"{path}: the text is taken from {', '.join(chosen)}; --text-column says otherwise")
    if corpus.repeats:
        corpus.notes.append(f"{path}: left out {counted(corpus.repeats, 'text')} that repeated one of the same day")
    return corpus


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """A list of terms or captions: the lines of a .txt file, or else the rows of a table's text."""
    if path.suffix.lower() not in ("", ".txt"):
        columns = read_table(path, time_column="none", encoding=encoding).text
        lines = [cell for name in _text_columns(path, columns, ()) for cell in columns[name]]
        if len(columns) == 1:  # a bare list has no heading, so the first row is an entry too
            lines = [*(name for name in columns if not _HEADING.fullmatch(name)), *lines]
    else:
        try:
            lines = path.read_text(encoding or "utf-8-sig").splitlines()
        except (OSError, UnicodeError, LookupError) as error:
            raise DriftletError(f"{path} cannot be read ({error}); check its path, and --encoding.") from error
    if not (lines := [line.strip()[:LONGEST_TEXT] for line in lines if line.strip()]):
        raise DriftletError(f"{path} is empty; write one entry on each line.")
    return lines
