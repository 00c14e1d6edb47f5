"""Real ports: a process behind a socket, and a pty."""

import os
import socket

import numpy as np
import pytest

from driftlet.device import Device, LinkError, Log, virtual
from driftlet.device.transport import SerialTransport
from driftlet.errors import DriftletError
from support.link import kinds, readings
from support.story import CHANGE, Story


@pytest.mark.parametrize("story", [Story(), Story(kind="table", channels=6)], ids=["signal", "table"])
def test_the_virtual_device_plays_its_recording_and_keeps_its_flash(story, tmp_path):
    sensed = readings(np.concatenate([story.windows(condition, CHANGE) for condition in (0, 1, 0)]))
    options = {"rate_hz": 500 * story.window, "flash": tmp_path / "flash", "holds": [2 * CHANGE * story.window]}
    messages = []
    with virtual.running(story.first, sensed, **options) as url, Device.open(url) as device:
        deadline = device.clock() + 60
        while device.info().windows < 2 * CHANGE:
            messages += device.poll(0.05)
            assert device.clock() < deadline
        device.push(story.second, 1)
        while Log(virtual.END) not in messages:
            messages += (more := device.poll(60))
            assert more
        assert device.info().windows == 3 * CHANGE
    assert [kind for kind in kinds(messages) if kind != "escalate"] == ["drift", "deploy", "drift", "recall"]
    with pytest.raises(LinkError, match="nothing listens"):
        device.info()
    with virtual.running(story.first, sensed[:0], **options) as url, Device.open(url) as device:
        assert device.read_blob() == story.second


def test_a_virtual_device_that_cannot_start_says_why(story):
    with (
        pytest.raises(DriftletError, match="do not fit the model's sensor"),
        virtual.running(story.first, np.zeros((10, 1)), 1000),
    ):
        pass


@pytest.mark.parametrize(
    ("url", "cause"), [("/dev/no-such-port", "no such port"), ("carrier-pigeon://x", "not known"), (os.devnull, "")]
)
def test_a_port_that_will_not_open_gets_one_line(url, cause):
    with pytest.raises(LinkError, match=f"^cannot open {url}: [^\n]*{cause}[^\n]*$"):
        Device.open(url)


def test_a_connection_that_is_dropped_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        transport = SerialTransport(f"socket://127.0.0.1:{listener.getsockname()[1]}")
        listener.accept()[0].close()
        with pytest.raises(LinkError, match=r"^lost socket"):
            transport.read(60)


def test_a_port_is_held_exclusively_and_carries_every_byte():
    pty = pytest.importorskip("pty")
    far, near = pty.openpty()
    transport = SerialTransport(os.ttyname(near))
    with pytest.raises(LinkError, match="another program holds it"):
        SerialTransport(os.ttyname(near))
    os.write(far, bytes(range(256)))
    received = b""
    while len(received) < 256 and (more := transport.read(60)):
        received += more
    assert received == bytes(range(256))
    os.close(far)
    with pytest.raises(LinkError, match=r"^lost"):
        transport.read(60)
    os.close(near)


def test_the_bootloaders_baud_rate_is_refused():
    with pytest.raises(DriftletError, match="bootloader"):
        Device.open("loop://", 1200)
