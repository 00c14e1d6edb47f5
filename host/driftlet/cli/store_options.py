"""What the commands that act through the agent's store share."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftlet.cli.options import Handler
from driftlet.cli.output import plain
from driftlet.errors import DriftletError

if TYPE_CHECKING:
    from driftlet.agent.store import Store

_PATIENCE = 60
"""Seconds to wait for the agent to carry out a request."""

device_option = click.option("--device", metavar="NAME", help="Only this device: its name, id or port.")
store_option = click.option(
    "--store",
    "place",
    metavar="URL",
    envvar="DRIFTLET_STORE",
    show_envvar=True,
    help="The agent's records: a SQLite file or a PostgreSQL URL.  [default: MODEL/agent.db]",
)


def store_options(function: Handler) -> Handler:
    """Gives a command `folder` and `place`, for `Store(place or folder)`."""
    return click.argument("folder", metavar="MODEL", type=Path)(store_option(function))


def await_request(store: Store, number: int) -> None:
    """Prints what came of it. A request is never lost, so there is no waiting for an agent that is away."""
    deadline = time.monotonic() + _PATIENCE
    while (request := store.requests.get(number)) and request.state == "waiting":
        if not store.devices.get(request.device).owned or time.monotonic() > deadline:
            click.echo("This will be done as soon as the agent has the device.")
            return
        time.sleep(0.1)
    if request and request.state == "failed":
        raise DriftletError(plain(request.result))
    if request:
        click.echo(plain(request.result))
