"""The threads, and the command as a process."""

import contextlib
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from driftlet.agent.service import Options, Service
from driftlet.agent.store import Store
from driftlet.device import Device, LinkError, virtual
from support.link import Wire, readings
from support.plant import STORY, Machine
from support.waiting import until


class Running(Wire):
    """A board whose machine is in a new condition, and makes a few windows whenever the host waits for it."""

    def __init__(self, device_id):
        self.machine = Machine(device_id)
        super().__init__(self.machine.board)

    def read(self, timeout):
        if not (data := super().read(timeout)) and timeout:
            time.sleep(0.01)
            self.machine.sense(1, 8)
        return data


def test_a_stuck_device_a_dead_port_and_a_stuck_channel_stall_nobody(plant):
    stuck, over, heard, wires = threading.Event(), threading.Event(), [], [Running(1), Running(2)]

    class Labels:
        def answer(self, question):
            if question.device_id == wires[0].machine.id:
                stuck.set()
                over.wait()
            return {sample.index: "healthy" for sample in question.samples} if stuck.is_set() else {}

    class Channel:
        def __init__(self, name, send):
            self.name, self.send = name, send

    def dead():
        raise LinkError("no such port")

    channels = [Channel("stuck", lambda alert: over.wait()), Channel("list", lambda alert: heard.append(alert["kind"]))]
    with Service(plant.folder, None, Options(Labels(), lease=0.8, offline_after=1), channels) as service:
        try:
            service.attach("dead", dead)
            for wire in wires:
                service.attach(wire.machine.id, lambda wire=wire: Device(wire, len(wire.commands)))
            until(lambda: "deploy" in heard)
            assert [device.version for device in service.store.devices.all()] == [1, 2]
            over.set()
            until(lambda: heard.count("deploy") >= 2)
            heard.clear()
            wires[1].plugged = False
            until(lambda: "offline" in heard)
            wires[1].plugged = True
            until(lambda: "online" in heard)
        finally:
            over.set()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_the_command_is_killed_and_then_asks_in_its_terminal(plant):
    import pty

    windows = np.concatenate([STORY.windows(0, 20), STORY.windows(1, 30_000)])  # it outlasts any agent
    with virtual.running(STORY.first, readings(windows), 8000) as url, contextlib.ExitStack() as stack:

        def start(stdin):
            command = [sys.executable, "-m", "driftlet", "agent", plant.folder, "--port", url]
            process = stack.enter_context(subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        store, first = stack.enter_context(Store(plant.folder)), start(subprocess.DEVNULL)
        until(lambda: store.questions.read())
        first.kill()
        first.wait()
        store.devices.renew([store.devices.find().owner], -1)

        keyboard, terminal = pty.openpty()
        stack.callback(os.close, keyboard)
        stack.callback(os.close, terminal)
        second = start(terminal)
        for line in second.stdout:
            if "I don't know" in line:  # by chance there may be a second question, which the agent would wait for
                os.write(keyboard, b"n\n")
            if "now running concept 1" in line:
                break
        second.terminate()
        assert second.wait(30) == 0
        assert [event.kind for event in store.events.read() if event.kind != "anomaly"] == ["drift", "deploy"]
        assert (store.devices.find().state, store.devices.find().owned) == ("offline", False)


def test_a_port_that_will_not_open(plant, cli, tmp_path):
    result = cli("agent", plant.folder, "--port", tmp_path / "ttyNone")
    assert result.exit_code == 1
    assert [line for line in result.output.splitlines() if "no such port" in line] == result.output.splitlines() != []
