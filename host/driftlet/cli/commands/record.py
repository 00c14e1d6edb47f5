import math
from pathlib import Path
from typing import Any

import click

from driftlet.cli.interrupts import interruption
from driftlet.cli.output import echo_notes, json_result, plain
from driftlet.cli.ports import port_options
from driftlet.shell import command_line

_REFRESH = 0.1


def _positive(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("give a number over 0.")
    return value


@click.command("record")
@port_options
@click.option("--label", default="normal", show_default=True, metavar="CLASS", help="How the machine is running now.")
@click.option(
    "-o", "--output", type=Path, default="recordings", show_default=True, metavar="DATA", help="The folder to add to."
)
@click.option("--seconds", type=float, callback=_positive, metavar="N", help="Stop by itself.  [default: at Ctrl-C]")
@click.option(
    "--rate", type=float, callback=_positive, metavar="HZ", help="Readings a second, if that cannot be measured."
)
@json_result
def command(
    port: str, baud: int, label: str, output: Path, seconds: float | None, rate: float | None
) -> dict[str, Any]:
    """Record your machine, for `driftlet train`.

    It reads driftlet's firmware, or any sketch that prints one reading a line. Each run adds a file to DATA/CLASS.
    """
    from rich.console import Console
    from rich.live import Live

    from driftlet.cli.record_view import HINT_AFTER, RecordView, tally
    from driftlet.live.recorder import Recorder

    console = Console(stderr=True)
    with interruption() as asked:
        recorder = Recorder(port, baud, output, label, rate)
        view, shown, said = RecordView(recorder, label), 0.0, set[str]()

        def say(topic: str, text: str) -> None:
            echo_notes([text] if topic not in said else [])
            said.add(topic)

        def go_on() -> bool:
            nonlocal shown
            if console.is_terminal:
                if recorder.waited >= shown + _REFRESH:
                    shown = recorder.waited
                    live.update(view.render(), refresh=True)
            elif recorder.take:
                say("start", f"Recording from {recorder.source.name}. Ctrl-C stops.")
            elif recorder.waited > HINT_AFTER:
                say("hint", f"No readings yet: {recorder.advice}")
            return not asked.is_set()

        with Live(
            console=console if console.is_terminal else Console(quiet=True), auto_refresh=False, transient=True
        ) as live:
            recorder.run(seconds, go_on)
    assert recorder.take
    click.echo(f"Recorded {tally(recorder)}, in {plain(str(recorder.take.path))}")
    echo_notes(recorder.warnings(), "Warning: ")
    if recorder.failure:
        raise click.ClickException(f"The recording ended early, and is kept: {recorder.failure}")
    click.echo(f"Record each other way that the machine runs. Then: driftlet train {command_line(output)} -o model")
    take, warnings = recorder.take, list(recorder.warnings())
    counts = {"readings": take.readings, "gaps": take.gaps, "rate_hz": recorder.rate_hz}
    return {"file": str(take.path), **counts, "warnings": warnings}
