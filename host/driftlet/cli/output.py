"""What the commands print. Results go to standard output, and progress and notes to standard error."""

import contextlib
import functools
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for programs.")
json_lines_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, for programs.")

_COLOURS = {"drift": "red", "escalate": "red", "sensor-fault": "magenta", "recall": "green", "deploy": "green"}


def plain(text: str) -> str:
    """Text from a file or a device, with nothing in it that a terminal would obey."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def echo_json(result: Any) -> None:
    click.echo(json.dumps(result))


def text_aside(as_json: bool) -> contextlib.AbstractContextManager[object]:
    """Keeps standard output for the JSON, if that is wanted."""
    return contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)


def json_result(function: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """For a command that tells what it does as it goes. `--json` prints what it returns, and its text becomes notes."""

    @json_option
    @functools.wraps(function)
    def run(as_json: bool, **values: Any) -> None:
        with text_aside(as_json):
            result = function(**values)
        if as_json:
            echo_json(result)

    return run


def echo_notes(notes: Iterable[str], prefix: str = "") -> None:
    for note in notes:
        click.echo(prefix + plain(note), err=True)


def echo_line(index: int | None, kind: str, text: str) -> None:
    """One line of a running story."""
    where = "" if index is None else f"{index:,}"
    click.echo(f"{where:>9}  {click.style(f'{kind:12}', fg=_COLOURS.get(kind))} {plain(text)}")


def echo_table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> None:
    """The first `names` columns, and any with no heading, are set to the left, and the figures to the right."""
    lines = [[plain(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo()
    for line in lines:
        cells = (f"{cell:{'>' if at >= names and headings[at] else '<'}{widths[at]}}" for at, cell in enumerate(line))
        click.echo("  " + "  ".join(cells).rstrip())
    click.echo()


def echo_event(record: dict[str, Any]) -> None:
    from driftlet.agent.event_text import event_sentence

    echo_line(record["index"], record["kind"], event_sentence(record))


@contextlib.contextmanager
def stages() -> Iterator[Callable[[str], object]]:
    """Gives a function that shows what is being done: on a spinner in a terminal, and elsewhere as lines."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda stage: click.echo(f"{stage}...", err=True)
        return
    with console.status("") as status:
        yield lambda stage: status.update(Text(stage))
