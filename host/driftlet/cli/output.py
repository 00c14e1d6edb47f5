"""What the commands print. Results go to standard output, and progress and notes to standard error."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for programs.")

_COLOURS = {"drift": "red", "escalate": "red", "sensor-fault": "magenta", "recall": "green", "deploy": "green"}


def plain(text: str) -> str:
    """Text from a file or a device, with nothing in it that a terminal would obey."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def echo_json(result: Any) -> None:
    click.echo(json.dumps(result))


def echo_notes(notes: Iterable[str], prefix: str = "") -> None:
    for note in notes:
        click.echo(prefix + plain(note), err=True)


def echo_line(index: int | None, kind: str, text: str) -> None:
    """One line of a running story."""
    where = "" if index is None else f"{index:,}"
    click.echo(f"{where:>9}  {click.style(f'{kind:12}', fg=_COLOURS.get(kind))} {plain(text)}")


def echo_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(heading, justify="right" if at and heading else "left") for at, heading in enumerate(headings)),
        box=None,
        padding=(0, 0, 0, 2),
    )
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=160, highlight=False).print("", table)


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
