from pathlib import Path
from typing import Any

import click

from driftlet.cli.broker_options import broker_options
from driftlet.cli.data_options import table_options
from driftlet.cli.options import budget_option, labels_option
from driftlet.cli.output import json_lines_option
from driftlet.cli.ports import PORT_HELP, baud_option
from driftlet.cli.store_options import store_options


@click.command("agent")
@store_options
@click.option("--port", "ports", multiple=True, metavar="URL", help=f"{PORT_HELP} Repeatable.")
@baud_option
@broker_options
@click.option(
    "--share/--no-share", default=None, help="Offer what one device learns to others.  [default: with --broker]"
)
@click.option("--neighbours", multiple=True, metavar="A,B...", help="Devices that stand in for each other. Repeatable.")
@click.option(
    "--tolerance", metavar="N", type=click.FloatRange(min=0), default=0.05, show_default=True, help="Of a stand-in."
)
@click.option(
    "--lease", type=click.FloatRange(min=2), default=10, metavar="SECONDS", help="Until a takeover.  [default: 10]"
)
@click.option("--wait", is_flag=True, help="Start even if no port, or the broker, can be reached yet.")
@click.option("--dashboard", is_flag=True, help="Serve the dashboard.")
@click.option(
    "--listen", default="127.0.0.1:8765", show_default=True, metavar="HOST:PORT", help="The dashboard's address."
)
@labels_option
@click.option("--label-command", metavar="COMMAND", help="Gets each question as JSON, and prints its answer.")
@click.option("--alert-command", "commands", multiple=True, metavar="COMMAND", help="Gets each alert as JSON.")
@click.option(
    "--webhook",
    "webhooks",
    multiple=True,
    metavar="URL",
    envvar="DRIFTLET_WEBHOOK",
    show_envvar=True,
    help="Gets each alert as a JSON POST.",
)
@budget_option
@click.option(
    "--keep-days",
    type=click.IntRange(min=1),
    default=90,
    show_default=True,
    metavar="N",
    help="How long records are kept.",
)
@click.option("--health/--no-health", default=True, help="Keep daily profiles, and check them.  [default: on]")
@json_lines_option
@table_options
def command(
    folder: Path,
    place: str | None,
    ports: tuple[str, ...],
    baud: int,
    broker: str | None,
    broker_ca: Path | None,
    broker_cert: Path | None,
    secret: Path | None,
    share: bool | None,
    neighbours: tuple[str, ...],
    tolerance: float,
    lease: float,
    wait: bool,
    dashboard: bool,
    listen: str,
    labels: Path | None,
    label_command: str | None,
    commands: tuple[str, ...],
    webhooks: tuple[str, ...],
    budget: int | None,
    keep_days: int,
    health: bool,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Look after devices: hear of drift, ask for labels, retrain and update them.

    It runs until it is stopped, reconnects by itself, and carries on where it was after any restart.
    """
    import contextlib
    import logging
    import os
    import signal
    import sys
    import time

    from driftlet.agent.service import Channel, Command, Options, Service, Webhook
    from driftlet.agent.service.answerers import CommandAnswers, FileAnswers
    from driftlet.agent.store import Store
    from driftlet.cli.agent_console import TICK, Printer, converse
    from driftlet.fleet import rollout
    from driftlet.fleet.broker import Broker
    from driftlet.fleet.keys import Keys
    from driftlet.fleet.pool import Pool
    from driftlet.model import Model

    if not (ports or broker):
        raise click.UsageError("Give --port URL, or --broker URL.")
    if neighbours and not broker:
        raise click.UsageError("--neighbours needs --broker, which carries the readings and the predictions.")
    remote = (Broker(broker, broker_ca, broker_cert), Keys(secret)) if broker else None
    Model.load(folder)
    channels: list[Channel] = [*map(Command, dict.fromkeys(commands)), *map(Webhook, dict.fromkeys(webhooks))]
    oracle = Command(label_command) if label_command else None
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        store = stack.enter_context(Store(place or folder, create=True))
        printer, ranges = Printer(store, as_json), FileAnswers(store, labels, **reading) if labels else None
        if dashboard:
            from driftlet.dashboard import serving

            url = stack.enter_context(serving(store, listen, os.environ.get("DRIFTLET_TOKEN")))
            click.echo(f"The dashboard is at {url}", err=True)
        log, handler = logging.getLogger("driftlet.agent"), logging.StreamHandler()
        log.addHandler(handler)
        stack.callback(log.removeHandler, handler)
        options = Options(budget=budget, lease=lease, keep_days=keep_days, health=health)
        if remote:
            stack.callback(remote[0].open(wait).close)
        service = stack.enter_context(Service(folder, store, options, channels))
        service.every(TICK, "output", printer)
        if ranges:
            service.every(2 * TICK, str(labels), ranges)
        if oracle:
            service.every(TICK, oracle.name, CommandAnswers(store, oracle))
        for port in ports:
            service.attach_port(port, baud)
        if share or (remote and share is None):
            service.every(rollout.EVERY, "rollouts", rollout.Rollouts(store, service.owners))
        if remote and neighbours:
            from driftlet.fleet import cover

            groups = [[name.strip() for name in group.split(",")] for group in neighbours]
            covers = cover.Covers(store, remote[0], service.owners, groups, tolerance)
            stack.callback(covers.close)
            service.every(cover.PLAN_EVERY, "stand-ins", covers.plan)
            service.every(cover.SERVE_EVERY, "predictions", covers.serve)
        if remote:
            stack.enter_context(Pool(service, *remote))
            ports += (remote[0].name,)
        elif not (service.await_device() or wait):
            raise click.exceptions.Exit(1)  # each port's trouble has been printed
        click.echo(f"Watching {', '.join(ports)}. Records are in {store.name}. Ctrl-C stops.", err=True)
        if sys.stdin.isatty() and not as_json:
            converse(store)
        while True:
            time.sleep(3600)
