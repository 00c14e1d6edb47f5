from pathlib import Path

import click

from driftlet.cli.output import echo_json, json_lines_option
from driftlet.cli.ports import port_options


@click.command("monitor")
@port_options
@click.option("--model", "folder", type=Path, metavar="MODEL", help="Name the channels as this model does.")
@click.option(
    "--store", metavar="URL", help="The agent's records, or its model folder: for another user's or machine's agent."
)
@json_lines_option
def command(port: str, baud: int, folder: Path | None, store: str | None, as_json: bool) -> None:
    """Watch a device live: its class, evidence, events and log text.

    It reconnects by itself, and works while an agent holds the port. When piped, it prints as with --json.
    """
    import contextlib
    import sys

    from rich.console import Console, Group
    from rich.live import Live

    from driftlet.cli.monitor_view import MonitorView, story_line
    from driftlet.live.watch import watch
    from driftlet.model import Model

    channels = Model.load(folder).sensor.channels if folder else ()
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(watch(port, baud, store, channels)) as batches:
        if as_json or not sys.stdout.isatty():
            for batch in batches:
                for news in batch:
                    echo_json(news.to_json())
            return
        view = MonitorView(port)
        with Live(view.render(), console=Console(), auto_refresh=False, transient=True) as live:
            for batch in batches:
                for news in batch:
                    view.take(news)
                if lines := [story_line(news) for news in batch if news.type != "status"]:
                    live.console.print(Group(*lines))
                live.update(view.render(), refresh=True)
