"""The running agent's terminal: its timeline as it happens, and its questions."""

import contextlib
import json
import queue
import sys
import threading
import time

import click

from driftlet.agent.local_time import clock_time
from driftlet.agent.service.alerts import alert_record
from driftlet.agent.store import Alert, Store, StoreError
from driftlet.agent.store.timeline import Follower
from driftlet.cli.asking import Dialogue
from driftlet.cli.output import plain
from driftlet.errors import DriftletError

TICK = 0.2


class Printer:
    """A chore: it prints the timeline's new entries."""

    def __init__(self, store: Store, as_json: bool) -> None:
        self._store, self._as_json = store, as_json
        self._follower = Follower(store)
        self._news: list[Alert] = []

    def __call__(self) -> None:
        self._news += self._follower.news()
        names = self._store.devices.names(alert.device for alert in self._news) if self._news else {}
        news, self._news = self._news, []
        for alert in news:
            name = names.get(alert.device)
            if self._as_json:
                click.echo(json.dumps(alert_record(alert, name)))
            else:
                kind = click.style(f"{alert.kind:12}", bold=alert.urgent)
                click.echo(f"{clock_time(alert.time)}  {plain(name or '')}  {kind} {plain(alert.text)}")


def converse(store: Store) -> None:
    """Asks each question as it comes, until standard input ends. What is typed in between answers nothing."""
    typed: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        # Unbuffered, since a thread that waits in sys.stdin would keep the interpreter from ending.
        with contextlib.suppress(OSError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as terminal:
            for line in terminal:
                typed.put(line.decode(sys.stdin.encoding, "replace"))
        typed.put("")

    def read(wait: bool = True) -> str:
        while True:
            with contextlib.suppress(queue.Empty):
                if not (line := typed.get(timeout=TICK)):
                    raise EOFError
                return line
            if not wait:
                return ""

    threading.Thread(target=listen, daemon=True).start()
    dialogue = Dialogue(store, read)
    with contextlib.suppress(EOFError):
        while True:
            try:
                while words := read(wait=False):
                    if words.strip().casefold() == "undo":
                        dialogue.undo()
                dialogue.ask_next()
            except StoreError:
                time.sleep(1)  # the service reports it
            except DriftletError as error:
                click.echo(plain(str(error)), err=True)
