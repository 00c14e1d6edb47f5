"""What `monitor` shows in a terminal: a scrolling story, above a panel of the present."""

import time
from collections import deque
from datetime import date, datetime
from typing import Any

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from driftlet.cli.output import plain
from driftlet.live.news import News

_STYLES = {
    **dict.fromkeys(("drift", "escalate"), "bold red"),
    **dict.fromkeys(("recall", "deploy", "dismiss", "sensor-ok"), "green"),
    **dict.fromkeys(("anomaly", "lost", "reset"), "yellow"),
    "sensor-fault": "bold magenta",
    "agent": "cyan",
}
_TO_LIMIT, _BEYOND = 20, 10
"""Cells of the evidence's bar."""
_HISTORY = _TO_LIMIT + 1 + _BEYOND
_OLD = 5.0
"""Seconds after which the latest window's age is shown."""
_HEIGHTS = "▁▂▃▄▅▆▇█"


def story_line(news: News) -> Text:
    when = datetime.fromtimestamp(news.time)
    kind = {"event": news.fields.get("kind"), "note": "agent"}.get(news.type) or news.type
    return Text.assemble(
        (f"{when:%H:%M:%S} " if when.date() == date.today() else f"{when:%Y-%m-%d %H:%M} ", "dim"),
        (f"{kind:12} ", _STYLES.get(kind, "dim")),
        plain(news.text),
    )


def _shade(evidence: float) -> str:
    return "red" if evidence >= 1 else "yellow" if evidence >= 0.6 else "green"


def _evidence(evidence: float) -> Text:
    filled = round(evidence * _TO_LIMIT)
    cells = [("█", _shade(evidence)) if at < filled else ("·", "dim") for at in range(_TO_LIMIT + _BEYOND)]
    return Text.assemble(*cells[:_TO_LIMIT], "│", *cells[_TO_LIMIT:], f"  {evidence:.0%} of the limit")


def _state(status: dict[str, Any]) -> Text:
    if not status["usable"]:
        return Text.assemble((" NO USABLE READINGS ", "bold white on magenta"), "  check the sensor")
    if status["drifted"]:
        return Text.assemble(
            (" DRIFTED ", "bold white on red"), f"  episode {status['episode']}: the class may be wrong"
        )
    return Text.assemble((" OK ", "bold black on green"), "  the machine runs as the model knows it")


class MonitorView:
    def __init__(self, port: str) -> None:
        self._link, self._connected = f"opening {port}", False
        self._status: dict[str, Any] | None = None
        self._heard = 0.0
        self._history = deque[float](maxlen=_HISTORY)

    def take(self, news: News) -> None:
        if news.type == "link":
            self._link, self._connected = news.text, news.fields["connected"]
            self._status = self._status if self._connected else None
        elif news.type == "status":
            self._status, self._heard = news.fields, news.time
            self._history.append(news.fields["evidence"])

    def _readings(self, status: dict[str, Any]) -> Table:
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim")
        grid.add_column(no_wrap=True)
        votes, needed = status["votes"], status["votes_needed"]
        heights = [(_HEIGHTS[min(int(5 * value), 7)], _shade(value)) for value in self._history]
        grid.add_row("class", Text(plain(status["class"]) if status["usable"] else "-", "bold"))
        if status["value"] is not None:
            grid.add_row("value", Text(str(status["value"]), "bold"))
        grid.add_row("concept", str(status["concept"]))
        grid.add_row("evidence", _evidence(status["evidence"]))
        grid.add_row("lately", Text.assemble(*heights))
        dots = Text.assemble(("● " * min(votes, needed or votes), "red"), ("○ " * ((needed or 0) - votes), "dim"))
        grid.add_row("votes", dots + (f" {votes}; {needed} raise drift" if needed else f" {votes}"))
        grid.add_row("severity", f"{status['severity']} {status['unit']}" if status["severity"] else "-")
        age = time.time() - self._heard
        grid.add_row("window", Text.assemble(f"{status['index']:,}", (f"  {age:,.0f} s ago" * (age > _OLD), "yellow")))
        return grid

    def render(self) -> RenderableType:
        link = Text(plain(self._link), "dim")
        if self._status:
            body = Group(_state(self._status), self._readings(self._status), link)
        elif self._connected:
            body = Group(Text("Waiting for the first window."), link)
        else:
            body = Group(Text.assemble((" NOT CONNECTED ", "bold black on yellow"), "  trying again"), link)
        return Panel(body, title="driftlet monitor", title_align="left", subtitle="Ctrl-C quits", border_style="dim")
