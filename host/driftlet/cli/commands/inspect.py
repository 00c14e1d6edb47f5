"""`driftlet inspect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from driftlet.cli.data_options import data_options
from driftlet.cli.output import echo_json, json_option
from driftlet.errors import DriftletError

_MOST_SHOWN = 12


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@json_option
@data_options
def command(data: tuple[Path, ...], as_json: bool, reading: dict[str, Any]) -> None:
    """Show what is understood of a file or folder, and which lines are left out."""
    from driftlet.data.inspection import inspect

    result = inspect(data, **reading)
    if as_json:
        echo_json(result)
    else:
        for line in _describe(result):
            click.echo("".join(letter if letter.isprintable() else " " for letter in line))
    if result["problem"] and result["files"] > 1:
        raise DriftletError(result["problem"])


def _rate(rate_hz: float | None) -> str:
    return "unknown" if not rate_hz else f"{rate_hz:g} Hz" if rate_hz >= 1 else f"a row every {1 / rate_hz:.4g} s"


def _describe(result: dict[str, Any]) -> Iterator[str]:
    sensor, count = result["sensor"], result["windows"]
    facts = {
        "format": result["format"] + (f" (the first of {result['files']:,} files)" if result["files"] > 1 else ""),
        "rows": f"{result['rows']:,}",
        "rate": _rate(result["rate_hz"]) + (f", from {result['time_column']}" if result["time_column"] else ""),
        "read as": f"nothing: {result['problem']}"
        if not sensor
        else f"a signal, {count:,} windows of {sensor['window']} readings"
        if sensor["kind"] == "signal"
        else f"a table, {count:,} rows",
        "classes": ", ".join(f"{name} ({size:,})" for name, size in result["classes"].items()) or "none",
    }
    yield from (f"{name:9}{fact}" for name, fact in facts.items())
    width = max(len(name) for name in ["channel", *result["channels"][:_MOST_SHOWN]])
    yield ""
    yield f"{'channel':{width}}  {'unit':10} {'lowest':>12} {'highest':>12} {'missing':>8}"
    for name, unit, span in zip(result["channels"][:_MOST_SHOWN], result["units"], result["ranges"], strict=False):
        low, high = ("-" if span[end] is None else f"{span[end]:.6g}" for end in ("min", "max"))
        yield f"{name:{width}}  {unit or '':10} {low:>12} {high:>12} {span['missing']:8,}"
    if len(result["channels"]) > _MOST_SHOWN:
        yield f"and {len(result['channels']) - _MOST_SHOWN:,} more"
    if result["left_out"]:
        yield from ("", "left out")
        for line in result["left_out"][:_MOST_SHOWN]:
            place = f"{line['file']}:" if result["files"] > 1 else "line "
            yield f"  {place}{line['line']}, {line['reason']}: {line['text']}"
        if result["left_out_count"] > _MOST_SHOWN:
            yield f"  and {result['left_out_count'] - _MOST_SHOWN:,} more"
    if result["notes"]:
        yield ""
        yield from (f"note: {note}" for note in result["notes"])
