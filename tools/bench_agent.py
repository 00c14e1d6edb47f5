"""Times the agent from the last answer to the new concept running, on the simulated rig."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

import click

from driftlet import fit
from driftlet.agent.service import Service
from driftlet.data import join, simulate
from driftlet.device import Device, virtual
from driftlet.device.transport import BAUD, SerialTransport

_THINKING = 10
"""Seconds that a person takes, in which the device sends its last samples."""


class Paced(SerialTransport):
    """Each byte takes as long as on a UART. The two directions take turns, which is the worse case."""

    carried = 0

    def _carry(self, data: bytes) -> bytes:
        Paced.carried += len(data)
        time.sleep(10 * len(data) / BAUD)
        return data

    def write(self, data: bytes) -> None:
        super().write(self._carry(data))

    def read(self, timeout: float) -> bytes:
        return self._carry(super().read(timeout))


def _until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 40
    while not condition():
        if time.monotonic() > deadline:
            raise click.ClickException("the agent did not get that far")
        time.sleep(0.05)


@click.command(help=__doc__)
def main() -> None:
    model, stream = (
        fit(simulate.condition(10, 900)),
        join(simulate.condition(10, 100, 2), simulate.condition(30, 3000, 1)).load(),
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        virtual.running(model.blob(), stream.windows.reshape(-1, 1), simulate.RATE_HZ) as url,
    ):
        model.save(folder)
        with Service(folder) as service:
            store = service.store
            service.attach(url, lambda: Device(Paced(url)))
            _until(store.questions.read)
            time.sleep(_THINKING)
            for question in store.questions.read():
                first = store.episodes.samples(question.episode, question.id)[0]
                store.questions.answer(question.id, "class", stream.labels[first.index], source="command")
            start, cpu, carried = time.monotonic(), time.process_time(), Paced.carried
            _until(lambda: store.devices.find().version == 2)
            wall, cpu, carried = time.monotonic() - start, time.process_time() - cpu, Paced.carried - carried
    click.echo(f"{wall:.1f} s in all: {cpu:.1f} s of CPU, and {carried:,} bytes in {10 * carried / BAUD:.1f} s.")


if __name__ == "__main__":
    main()
