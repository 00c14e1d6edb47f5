"""The lines of a file that gave no row."""

import re
from collections import Counter
from dataclasses import dataclass, field

from driftlet.data.plurals import counted, listing

MOST_KEPT = 1000


@dataclass(frozen=True, order=True)
class Line:
    number: int
    """Counting from 1."""
    reason: str
    text: str


@dataclass
class LeftOut:
    """How many lines were left out for each reason, and the first thousand of them. Blank lines do not count."""

    lines: list[Line] = field(default_factory=list)
    reasons: Counter[str] = field(default_factory=Counter)

    def add(self, number: int, reason: str, text: str) -> None:
        self.reasons[reason] += 1
        if len(self.lines) < MOST_KEPT:
            self.lines.append(Line(int(number), reason, re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text.strip()[:100])))

    def notes(self) -> list[str]:
        notes = []
        for reason, count in self.reasons.items():
            first = [line.number for line in sorted(self.lines) if line.reason == reason][:4]
            places = f" ({listing(first)}{', ...' if count > len(first) else ''})" if first else ""
            notes.append(f"left out {counted(count, 'line')}{places}: {reason}")
        return notes
