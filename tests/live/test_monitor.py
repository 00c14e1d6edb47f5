import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from rich.console import Console

import driftlet
from driftlet.agent.presence import announced, find_agent
from driftlet.agent.store import Store
from driftlet.cli.monitor_view import MonitorView, story_line
from driftlet.data import simulate
from driftlet.device import Device
from driftlet.device.board import Board
from driftlet.device.learner import Learner
from driftlet.live.news import News
from driftlet.live.outline import outline
from driftlet.live.watch import watch
from driftlet.model.features import fit_features
from driftlet.model.sections import Section
from support.benchtop import Firmware, Loopback, Sketch
from support.gauges import weather
from support.lesson import ram_for
from support.story import Story, first_model

STORY = Story()
STATUS = {
    **{"index": 7, "episode": 2, "concept": 1, "class": "[red]worn\x1b[2J", "evidence": 1.5, "votes": 3},
    **{"votes_needed": 5, "severity": 4.2, "unit": "dB", "drifted": True, "usable": True, "value": 61.25},
}


def drifting(**options):
    return Firmware(Board(STORY.first), STORY.windows(2, 100).reshape(-1, 1), 10_000, **options)


class Watcher:
    def __init__(self, url):
        self.batches, self.heard = watch(url, 115200), []
        self._lines = (news.to_json() for batch in self._in_time() for news in batch)

    def _in_time(self):
        deadline = time.monotonic() + 120
        for batch in self.batches:
            assert time.monotonic() < deadline, self.heard[-9:]
            yield batch

    def until(self, **wanted):
        """The next line that has these keys and values."""
        while True:
            self.heard.append(line := next(self._lines))
            if wanted.items() <= line.items():
                return line

    def close(self):
        self.batches.close()


def test_piped_it_prints_json_lines_and_leaves_the_events_for_an_agent():
    # A job in the background starts with Ctrl-C ignored.
    program = "import signal as s, driftlet.cli as cli; s.signal(s.SIGINT, s.default_int_handler); cli.main()"
    with Loopback(drifting(prints=b"booting \x1b[31mnow\n")) as port:
        command = [sys.executable, "-c", program, "monitor", "--port", port.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            heard = {}
            while not (heard.get("status", {}).get("drifted") and "drift" in heard):
                line = json.loads(process.stdout.readline())
                heard[line.get("kind", line["type"])] = line
            process.send_signal(signal.SIGINT)
            process.stdout.read()
            assert process.wait() == 0
        with Device.open(port.url) as device:
            assert "drift" in [getattr(message, "kind", "") for message in device.poll()]
    assert heard["log"]["text"] == "booting now"
    assert heard["drift"]["moved"].endswith(" Hz")
    assert heard["status"]["class"] in ("healthy", "worn")
    assert (heard["status"]["unit"], heard["status"]["votes_needed"]) == (
        "dB",
        first_model(STORY).settings.vote_rule[0],
    )


def test_a_terminal_follows_the_device():
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    with Loopback(drifting()) as port, os.fdopen(screen, "rb", buffering=0) as output:
        command = [sys.executable, "-m", "driftlet", "monitor", "--port", port.url]
        with subprocess.Popen(command, stdout=terminal, env=os.environ | {"TERM": "xterm"}) as process:
            os.close(terminal)
            shown, deadline = b"", time.monotonic() + 120
            while b"DRIFTED" not in shown and time.monotonic() < deadline:
                shown += output.read(4096) if select.select([output], [], [], 1)[0] else b""
            process.kill()
    assert b"DRIFTED" in shown


def test_it_reconnects_and_tells_each_event_once():
    with Loopback(firmware := drifting()) as port, contextlib.closing(Watcher(port.url)) as watcher:
        watcher.until(kind="drift")
        with port.lock:
            port.unplug()
        watcher.until(connected=False)
        watcher.until(type="status")
        assert sum(line.get("kind") == "drift" for line in watcher.heard) == 1
        with port.lock:
            firmware.board.reset()
        watcher.until(kind="drift", boot=2)
    assert "reset" in [line.get("kind") for line in watcher.heard]


def test_it_gives_the_port_to_an_agent_and_takes_it_back(tmp_path):
    with (
        Loopback(drifting()) as port,
        contextlib.closing(Watcher(port.url)) as watcher,
        Store(tmp_path, create=True) as store,
    ):
        drift = watcher.until(kind="drift")
        with announced(port.url, tmp_path):
            watcher.until(connected=False)
            with Device.open(port.url) as device:
                name = device.info().device_id
                store.devices.claim(name, "agent", 600)
                store.devices.update(name, "agent", port=port.url, state="ok", last_seen=time.time(), status=STATUS)
                store.events.add(name, drift["boot"], drift["sequence"], time.time(), "again", {"kind": "drift"})
                watcher.until(type="status", index=7)
                store.timeline.add(name, "note", "Learnt concept 1.")
                assert watcher.until(type="note")["text"] == "Learnt concept 1."
        assert watcher.until(type="status")["class"] in ("healthy", "worn")
    assert sum(line.get("kind") == "drift" for line in watcher.heard) == 1


def test_an_agent_that_was_killed_is_not_found(tmp_path):
    hold = "from driftlet.agent.presence import *\nwith announced('COM3', '.'): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        agent.stdout.readline()
        assert (find_agent("COM3"), find_agent("COM4")) == (("COM3", str(tmp_path.resolve())), None)
        agent.kill()
    assert find_agent("COM3") is None


def test_other_sketches_and_empty_devices_are_explained(plug):
    plug(Sketch(["Hello"] * 1000, 50))
    with contextlib.closing(Watcher("COM3")) as watcher:
        watcher.until(type="log", text="Hello")
        assert "driftlet's firmware" in watcher.until(connected=False)["text"]
    plug(Firmware(Board(None, channels=1), STORY.windows(0, 1)[0], 100))
    with contextlib.closing(Watcher("COM3")) as watcher:
        assert "has no model" in watcher.until(connected=True)["text"]


def test_it_names_a_class_that_the_device_learns_meanwhile(plug):
    plug(firmware := drifting())
    learner = Learner(firmware.board, ram_for(first_model(STORY), 100))
    with contextlib.closing(Watcher("COM3")) as watcher:
        watcher.until(kind="drift")
        firmware.board.gap()
        for window in STORY.windows(2, 40):
            firmware.board.sense(window)
            learner.label("racing")
        assert learner.finish() == "extended"
        watcher.until(kind="deploy")
        assert watcher.until(type="status", usable=True)["class"] == "racing"


def test_it_gives_a_regressions_value(plug, humidity_model):
    rows = weather(2000, seed=1)[0].astype("f4")
    expected = driftlet.Monitor(humidity_model).run(rows).value
    plug(Firmware(Board(humidity_model.blob()), rows, 50))
    with contextlib.closing(Watcher("COM3")) as watcher:
        statuses = [watcher.until(type="status") for _ in range(20)]
    assert [one["value"] for one in statuses] == pytest.approx([expected[one["index"]] for one in statuses], abs=0.01)


@pytest.mark.parametrize("options", [("--baud", 1200), ("--store", "nowhere"), ("--model", "nowhere")])
def test_what_can_never_work_is_refused(cli, options):
    result = cli("monitor", "--port", "loop://", *options)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)


@pytest.mark.parametrize(("channels", "window", "means"), [(1, 512, False), (3, 100, True), (2, 3000, False)])
@pytest.mark.parametrize("unit", [None, "g"])
def test_a_blob_alone_names_the_same_bands_as_its_model(channels, window, means, unit):
    model = first_model(STORY)
    features = fit_features(simulate.condition(10, 6, window=window, channels=channels), bands=21, means=means)
    features = replace(features, sensor=replace(features.sensor, unit=unit))
    parts = [data for _, data in model.parts]
    blob = b"".join([parts[0], Section.FEATURES.holding(features.pack()), *parts[2:]])
    info = Device.in_process(model.blob()).info()
    found = outline(blob, replace(info, channels=channels, window=window, rate_hz=simulate.RATE_HZ))
    assert list(map(found.features.describe, range(features.count))) == list(
        map(features.describe, range(features.count))
    )
    assert (found.classes, found.settings.vote_rule) == (model.classes, model.settings.vote_rule)


def test_the_terminal_shows_the_state_and_obeys_none_of_the_devices_text():
    view, console = MonitorView("COM3"), Console(width=80, color_system=None)
    view.take(News("status", "a", fields=STATUS))
    with console.capture() as screen:
        console.print(view.render(), story_line(News("log", "a", "[bold]hot\x07")))
    for text in ("DRIFTED", r"[red]worn\x1b[2J", "150% of the limit", "● ● ● ○ ○", "4.2 dB", "61.25", r"[bold]hot\x07"):
        assert text in screen.get()
