"""What `record` shows."""

import math
from datetime import timedelta

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from driftlet.cli.output import plain
from driftlet.data.plurals import counted
from driftlet.live.recorder import Recorder

HINT_AFTER = 5.0
"""Seconds without a reading."""
_MOST_CHANNELS = 12
_DECADES = 2
"""Of a level's bar, below the loudest level so far."""


def tally(recorder: Recorder) -> str:
    take = recorder.take
    assert take
    rate = f" at {recorder.rate_hz:,.5g} Hz" if recorder.rate_hz else ""
    return f"{counted(take.readings, 'reading')}{rate}, {counted(take.gaps, 'gap') if take.gaps else 'no gaps'}"


class RecordView:
    def __init__(self, recorder: Recorder, label: str) -> None:
        self._recorder, self._label, self._loudest = recorder, label, dict[str, float]()

    def render(self) -> RenderableType:
        recorder = self._recorder
        log = [Text(plain(line), "dim", no_wrap=True, overflow="ellipsis") for line in recorder.log]
        if not recorder.take:
            hint = f" So far, {recorder.advice}" if recorder.waited > HINT_AFTER else ""
            return Group(Text(f"Listening for readings. Ctrl-C stops.{hint}"), *log)
        clock = timedelta(seconds=int(recorder.seconds))
        title = Text.assemble(("● ", "red"), (self._label, "bold"), f"  {clock}  {tally(recorder)}")
        levels = Table("channel", "mean", "level (RMS)", "", box=None, header_style="dim")
        for column in levels.columns[1:3]:
            column.justify, column.min_width = "right", 10
        for name, mean, swing in recorder.levels()[:_MOST_CHANNELS]:
            self._loudest[name] = loudest = max(self._loudest.get(name, 0), swing)
            length = max(0, _DECADES + math.log10(swing / loudest)) if swing else 0
            bar = ProgressBar(1.2 * _DECADES, length, width=32, complete_style="green")
            levels.add_row(Text(plain(name)), f"{mean:.4g}", f"{swing:.3g}", bar)
        return Group(title, levels, Text(f"From {recorder.source.name}. Ctrl-C stops, and keeps it all.", "dim"), *log)
