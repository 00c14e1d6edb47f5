"""Days on end of the agent's service, its dashboard and the firmware on an emulated Cortex-M4F, on a simulated clock.

Run as a program, it plays a month and prints its figures.
"""

import contextlib
import gc
import json
import os
import queue
import re
import socket
import struct
import sys
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode, urljoin

import numpy as np
import sqlalchemy as sa

from driftlet.agent.health import checker
from driftlet.agent.health.profiles import Profiles
from driftlet.agent.service import Options, Service
from driftlet.agent.service import service as threads
from driftlet.agent.service.recorder import URGENT
from driftlet.agent.store import Store, tables
from driftlet.dashboard import serving
from driftlet.device import Device, LinkError
from driftlet.device.transport import SerialTransport
from support.story import Story, first_model
from support.targets import QEMU_SERIAL, registry, serve
from support.targets.ports import SLOT_SIZE

STORY, TARGET, DEVICE = Story(), registry()["cortex-m4"], f"{1:016x}"
HOUR, DAY = 3600, 86_400
SPELLS, WINDOWS = 8, 20
"""Spells in a day, and windows in each."""
GAINS = {"A": 1, "B": 4, "C": 1 / 4, "D": 16, "E": 1 / 16, "!": 64**0.5}
"""Of each condition. The model starts with A, and ! is a real fault."""
_EVENT = re.compile(rb"\b([0-9a-f]{8}) (\d+) (drift|escalate|anomaly|recall|deploy|dismiss|sensor-\w+) ")


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def emulated(blob, folder):
    """Yields the URL, and a function that presses reset. The slots are not loaded, so they outlast that."""
    setup, model, control = folder / "setup.bin", folder / "model.bin", folder / "qmp"
    setup.write_bytes(struct.pack("<4I", SLOT_SIZE, len(blob), 0, 0))
    model.write_bytes(blob)
    loader = f"loader,file={model},addr={TARGET.cpu.files_address + setup.stat().st_size + 2 * SLOT_SIZE},force-raw=on"
    command = [*TARGET.cpu.emulator(TARGET.build(folder), setup), "-device", loader, *QEMU_SERIAL]

    def reset():
        with socket.socket(socket.AF_UNIX) as link, link.makefile() as replies:
            link.connect(str(control))
            link.sendall(b'{"execute": "qmp_capabilities"}{"execute": "system_reset"}')
            next(line for line in replies if json.loads(line).get("event") == "RESET")

    with serve([*command, "-qmp", f"unix:{control},server=on,wait=off"]) as url:
        yield url, reset


class Cable(SerialTransport):
    """It can be pulled out, and it notes every event that the device puts on it, as a witness apart from the agent."""

    def __init__(self, soak, plugged):
        self._soak, self._plugged, self._line = soak, plugged, b""
        self._check()
        super().__init__(soak.url)

    def _check(self):
        if not self._plugged():
            raise LinkError("unplugged")

    def write(self, data):
        self._check()
        super().write(data)

    def read(self, timeout):
        self._check()
        *lines, self._line = (self._line + (data := super().read(timeout))).split(b"\n")
        for event in filter(None, map(_EVENT.search, lines)):
            self._soak.raised[int(event[1], 16), int(event[2])] = event[3].decode()
        return data


class Sensing(Device):
    """The emulator has no sensor, so windows go in over the link, whenever the agent listens."""

    def __init__(self, soak, plugged):
        super().__init__(Cable(soak, plugged), int(time.monotonic() * 1e6) % 2**16)
        self._soak = soak

    def poll(self, timeout=0):
        with contextlib.suppress(queue.Empty):
            self.sense(self._soak.spells.get_nowait())
            self._soak.spells.task_done()
            timeout = 0
        return super().poll(timeout)

    def sense(self, windows):
        while len(windows):
            windows = windows[len(self.feed(windows)) :]


@dataclass
class Evening:
    """What is measured at the end of a day."""

    resident_bytes: int
    objects: int
    threads: int
    files: int
    rows: int
    store_bytes: int


class Soak:
    name = "soak"
    """As a channel of alerts."""

    def __init__(self, folder, keep_days):
        self.folder, self.keep_days = folder, keep_days
        self.now, self.plugged, self.spells = time.time(), True, queue.Queue()
        self.raised, self.stored, self.alerts = {}, {}, []
        self.done, self.evenings = Counter(), []

    def send(self, alert):
        self.alerts.append((alert["id"], alert["kind"]))

    def run(self, days):
        """Each day is a condition's letter, and then any of r (reset), u (unplugged) and s (the agent restarts)."""
        first_model(STORY).save(self.folder / "model")
        with contextlib.ExitStack() as stack:
            # These two chores go by the real clock, where an hour is too long to wait.
            stack.enter_context(mock.patch.object(threads, "_PRUNE_EVERY", 0.5))
            stack.enter_context(mock.patch.object(checker, "EVERY", 0.5))
            self.url, self._reset = stack.enter_context(emulated(STORY.first, self.folder))
            self.store = stack.enter_context(Store(self.folder / "model", create=True))
            self.store.clock = lambda: self.now
            self.site = stack.enter_context(serving(self.store, "127.0.0.1:0"))
            self._start_agent()
            stack.callback(lambda: self.service.close())
            for day in days:
                self._live(day[0], day[1:])
                self._close_day()
                print(f"day {len(self.evenings):2}, {day:2}: {self.evenings[-1]}", flush=True)
            self._check_nothing_is_lost()
        return self

    def _start_agent(self):
        options = Options(keep_days=self.keep_days, status_period=0.05, offline_after=4 * HOUR)
        self.service = Service(self.folder / "model", self.store, options, [self])
        self.service.attach(self.url, lambda: Sensing(self, lambda: self.plugged))
        self._pass(60)

    def _pass(self, seconds):
        """Waits until the agent has seen the new time. Events are noted first, for that may put them past keeping."""
        self._note_events()
        self.now += seconds
        until(lambda: any(one.last_seen == self.now and one.status for one in self.store.devices.all()), "a status")

    def _windows(self, condition):
        self.done["windows"] += WINDOWS
        return (STORY.windows(0, WINDOWS, self.done["windows"]) * GAINS[condition]).astype(np.int16)

    def _live(self, condition, mishaps):
        spells = SPELLS
        if "u" in mishaps:  # so that the change comes while no agent listens
            self._unplug(condition, 2)
            spells -= 2
        for spell in range(spells):
            self.spells.put(self._windows(condition))
            until(lambda: not self.spells.unfinished_tasks, "the windows to be sensed")
            self._pass(DAY / SPELLS)
            self._answer(condition)
            if spell == 1 and "r" in mishaps:
                self._await_profile()
                self._reset()
                self.done["resets"] += 1
                until(lambda: self._note_events().count("reset") == self.done["resets"], "the reset to be noticed")
            if spell == 4 and "s" in mishaps:
                self.service.close()
                self._start_agent()
                self.done["restarts"] += 1

    def _unplug(self, condition, spells):
        self.plugged = False
        until(lambda: self.store.devices.get(DEVICE).state == "offline", "the cable to be missed")
        with Sensing(self, lambda: True) as sensor:  # it acknowledges nothing
            for _ in range(spells):
                sensor.sense(self._windows(condition))
        self.now += spells * DAY / SPELLS
        self.done["unpluggings"] += 1
        until(lambda: self._alerted("offline") == self.done["unpluggings"], "the alert")
        self.plugged = True
        self._pass(60)

    def _alerted(self, kind):
        return sum(sent == kind for _, sent in self.alerts)

    def _await_profile(self):
        """A reset loses the windows of the last 30 seconds, by design."""
        self._pass(60)
        until(lambda: Profiles(self.store).latest(DEVICE).time == self.now, "a profile")

    def _fetch(self, path, **form):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(urljoin(self.site, path), urlencode(form).encode() or None) as response:
            self.done["pages"] += 1
            return response.read().decode()

    def _answer(self, condition):
        if not self.store.questions.read(state="waiting"):
            return
        deployed = self._alerted("deploy")
        for action in set(re.findall(r"/questions/\d+/answer", self._fetch("/questions"))):
            self._fetch(action, **({"kind": "fault"} if condition == "!" else {"label": "healthy"}))
            self.done["answers"] += 1
        until(lambda: not self.store.requests.waiting(DEVICE), "the answer to be taken")
        self._pass(60)
        if condition != "!":
            until(lambda: self._alerted("deploy") > deployed or self._collecting(), "an update")

    def _collecting(self):
        """The agent wants more windows before it retrains."""
        held = self.store.progress.held(DEVICE)
        return any(row["progress"]["wanted"] > len(self.store.episodes.samples(row["id"])) for row in held)

    def _note_events(self):
        """Of all days, though the store keeps only the last ones. A row that is stored again has another time."""
        for event in self.store.events.read(limit=100_000):
            assert self.stored.setdefault((event.boot, event.sequence), event) == event
        return [event.kind for event in self.stored.values()]

    def _close_day(self):
        self._note_events()
        until(lambda: not self._overdue(), "old records to be deleted")
        for page in ("", "/episodes", "/model", "/health", "/details", "/timeline", "/timeline.svg"):
            self._fetch(f"/devices/{DEVICE}{page}")
        assert not any(self.service.problems.values()), self.service.problems
        gc.collect()
        rows = sum(self._count(table) for table in tables.metadata.tables.values())
        pages = self.store.scalar(sa.text("PRAGMA page_count")) * self.store.scalar(sa.text("PRAGMA page_size"))
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        files = len(list(Path("/proc/self/fd").iterdir()))
        count = until(
            lambda: "alert" not in (names := [one.name for one in threading.enumerate()]) and len(names), "quiet"
        )
        self.evenings.append(Evening(resident, len(gc.get_objects()), count, files, rows, pages))

    def _count(self, table, *conditions):
        return self.store.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions))

    def _overdue(self):
        before, episodes = self.now - self.keep_days * DAY, tables.episodes
        timed = (tables.events, tables.alerts, tables.log, tables.trend, tables.requests)
        orphans = (tables.samples, tables.questions)
        return (
            sum(self._count(table, table.c.time < before) for table in timed)
            + self._count(episodes, episodes.c.touched < before, episodes.c.outcome.is_not(None))
            + sum(self._count(table, table.c.episode.not_in(sa.select(episodes.c.id))) for table in orphans)
        )

    def _check_nothing_is_lost(self):
        self._await_profile()
        kinds = Counter(self._note_events())
        assert {name: event.kind for name, event in self.stored.items() if event.kind != "reset"} == self.raised
        assert all(sequence == 1 or (boot, sequence - 1) in self.raised for boot, sequence in self.raised)
        assert kinds["reset"] == self.done["resets"]
        until(lambda: all(self._alerted(kind) >= kinds[kind] for kind in URGENT), "the last alerts")
        assert all(self._alerted(kind) == kinds[kind] for kind in URGENT)
        assert len(set(self.alerts)) == len(self.alerts)
        assert self._alerted("offline") == self._alerted("online") == self.done["unpluggings"]
        days = Profiles(self.store).days(DEVICE).values()
        counted = (counts for day in days for key, counts in day.items() if key.startswith(("class", "unusable")))
        assert sum(map(sum, counted)) == self.done["windows"]
        self.kinds, self.concepts = kinds, len(self.store.versions.model(DEVICE).concepts)

    def check_flat(self, settled):
        """From the evening of day `settled`, by which all has happened once, and the retention has begun to bite."""
        first, last = self.evenings[settled - 1], self.evenings[-1]
        assert last.resident_bytes < first.resident_bytes + 8e6
        assert last.objects < first.objects * 1.01
        assert last.threads <= first.threads
        assert last.files <= first.files + 8  # a pool opens connections to the store as they are needed at once
        assert last.store_bytes <= 1.1 * first.store_bytes


MONTH = (
    *("A", "Bs", "Au", "Cr", "B", "!", "A"),
    *("Du", "Cs", "Er", "Bu", "A", "!", "D"),
    *("Au", "Br", "Es", "C", "!u", "Dr", "A"),
    *("Bu", "Cs", "Ar", "Eu", "!", "Ds", "Bu"),
    *("Cr", "A"),
)

if __name__ == "__main__":
    if missing := TARGET.missing():
        sys.exit(f"The soak needs {' and '.join(missing)}.")
    with tempfile.TemporaryDirectory() as name:
        soak = Soak(Path(name), keep_days=7).run(MONTH)
    print(dict(soak.done), dict(soak.kinds), f"{len(soak.alerts)} alerts, {soak.concepts} concepts", sep="\n")
    soak.check_flat(settled=14)
    assert soak.concepts == soak.kinds["deploy"] + 1 == len(GAINS) - 1
