"""One HTML file that needs nothing else: no script, no font, no network."""

import base64
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup
from matplotlib.figure import Figure

from driftlet.model.folder import write_atomically
from driftlet.report import STYLE
from driftlet.report.style import drawing, to_svg

_FRAME = Markup("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<main>
<h1>{title}</h1>
{body}
</main>
</html>
""")


def _each(pattern: str, values: Iterable[object]) -> Markup:
    return Markup().join(Markup(pattern).format(value) for value in values)


class Page:
    """Parts in the order of the calls. Every string is taken as text.

    >>> page = Page("Pump <3>")
    >>> page.facts({"accuracy": "99%"})
    >>> with page.plot("A line.", height=1) as figure:
    ...     _ = figure.subplots().plot([1, 2])
    >>> "<h1>Pump &lt;3&gt;</h1>" in page.html()
    True
    """

    def __init__(self, title: str) -> None:
        self._title, self._parts = title, list[Markup]()

    def _add(self, pattern: str, *values: object) -> None:
        self._parts.append(Markup(pattern).format(*values))

    def heading(self, text: str, level: int = 2) -> None:
        self._add("<h{0}>{1}</h{0}>", level, text)

    def text(self, text: str) -> None:
        self._add("<p>{}</p>", text)

    def warning(self, text: str) -> None:
        self._add('<p class="warning">{}</p>', text)

    def notes(self, notes: Sequence[str]) -> None:
        if notes:
            self._add("<ul>{}</ul>", _each("<li>{}</li>", notes))

    def facts(self, facts: Mapping[str, object]) -> None:
        """A row of headline figures, each with its name."""
        self._add('<dl class="facts">{}</dl>', _each("<div><dt>{0[0]}</dt><dd>{0[1]}</dd></div>", facts.items()))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        body = _each("<tr>{}</tr>\n", (_each("<td>{}</td>", row) for row in rows))
        head = _each("<th>{}</th>", headings)
        self._add('<div class="wide"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>', head, body)

    @contextlib.contextmanager
    def plot(self, caption: str, width: float = 9.6, height: float = 3.0) -> Iterator[Figure]:
        """Gives a figure to draw on. The caption says how to read it. 9.6 inches fill the page's width."""
        with drawing(width, height) as figure:
            yield figure
            picture = base64.b64encode(to_svg(figure)).decode()
        self._add(
            '<figure><img src="data:image/svg+xml;base64,{0}" alt="{1}"><figcaption>{1}</figcaption></figure>',
            picture,
            caption,
        )

    def html(self) -> str:
        return str(_FRAME.format(title=self._title, style=Markup(STYLE), body=Markup("\n").join(self._parts)))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, self.html().encode(errors="replace"))
