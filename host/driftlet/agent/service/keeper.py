"""Looking after whichever device is at the end of one connection, through failures of the link and of the store."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from driftlet.agent.health import Collector
from driftlet.agent.loop import Agent, ModelChangedError
from driftlet.agent.policy import Policy
from driftlet.agent.service import adoption, deploying, lineage, silence
from driftlet.agent.service.asking import FEWEST_TO_GROUP, People
from driftlet.agent.service.backlog import MOST_EVENTS, Backlog
from driftlet.agent.service.journal import Restart, StoreJournal
from driftlet.agent.service.options import Options
from driftlet.agent.service.recorder import Recorder
from driftlet.agent.service.vigilance import Vigilance
from driftlet.agent.store import Store, StoreError
from driftlet.device import Device, Info, LinkError, RefusedError
from driftlet.errors import DriftletError


class Keeper:
    """`connect` opens a `Device`, on any transport. Call `step` again and again, from one thread at a time.

    After any failure the loop is made anew from the store, just as after a crash.
    """

    def __init__(self, folder: Path, store: Store, name: str, connect: Callable[[], Device], options: Options) -> None:
        self.name, self._folder, self._store, self._connect, self._options = name, folder, store, connect, options
        self.owner = secrets.token_hex(8)
        self.wanted = threading.Event()
        """Set it when a request may be waiting."""
        self.device: Device | None = None
        self.answered = False
        """A device has, at some time."""
        self._backlogs: dict[str, Backlog] = {}
        self._recorder: Recorder | None = None
        self._agent: Agent | None = None
        self._collector: Collector | None = None
        self._journal: StoreJournal
        self._info: Info
        self._classes: list[str] = []
        """Of a model that the agent does not know."""
        self._ready = False
        self._next_status = 0.0
        self._vigilance = Vigilance()

    def step(self, timeout: float = 0) -> None:
        """Raises `DriftletError` for what went wrong. The next call tries again."""
        try:
            self._step(timeout)
        except Restart, ModelChangedError:
            self._ready = False
        except StoreError:
            self._ready = False
            self._hold_on()
            raise
        except Exception as error:
            self.close(str(error))
            raise

    def close(self, problem: str = "the agent has stopped") -> None:
        """Frees the port and the device."""
        device, recorder = self.device, self._recorder
        self.device = self._recorder = self._agent = self._collector = None
        self._ready = False
        if device:
            with contextlib.suppress(DriftletError):
                device.close()
        if recorder:
            with contextlib.suppress(DriftletError):
                self._store.devices.update(recorder.device, self.owner, owner=None, state="offline", problem=problem)

    def _hold_on(self) -> None:
        """While the store fails, events wait here: the device has room for only a few."""
        if self.device and self._recorder and len(self._recorder.backlog.events) < MOST_EVENTS:
            try:
                self._recorder.backlog.stamp(self.device.poll(), self._store.clock())
            except LinkError as error:
                self.close(str(error))

    def _step(self, timeout: float) -> None:
        device = self.device = self.device or self._connect()
        self.answered = True
        recorder = self._recorder = self._recorder or self._claim(device)
        if not self._ready or self.wanted.is_set():
            self.wanted.clear()
            self._begin(device, recorder)
        if self._agent:
            self._agent.step(timeout)
        else:
            self._watch(device, recorder, timeout)
        if time.monotonic() >= self._next_status:
            self._note_status(device, recorder)
            if self._agent and self._vigilance.tend(device, recorder, self._agent.model):
                self._begin(device, recorder)

    def _claim(self, device: Device) -> Recorder:
        store, device_id = self._store, device.info().device_id
        if not int(device_id, 16):  # its firmware gave it none, so only the port tells it from others like it
            self._refuse_second_nameless(device_id)
        with store.transaction():
            if not store.devices.claim(device_id, self.owner, self._options.lease):
                raise DriftletError(
                    f"Device {device_id} is being looked after on {store.devices.get(device_id).port}; waiting for it. "
                    "If this is another board, give each its own device_id."
                )
            last = store.devices.get(device_id)
            store.devices.update(device_id, self.owner, port=self.name)
            silence.tell_of_return(store, last, self.name)
        backlog = self._backlogs.setdefault(device_id, Backlog())
        backlog.connect(device, store.clock(), last.info, last.last_seen)
        return Recorder(store, device_id, self.owner, backlog)

    def _refuse_second_nameless(self, device_id: str) -> None:
        if any(known.id == device_id and known.port != self.name for known in self._store.devices.all()):
            raise DriftletError(
                f"A board with no id was on {self._store.devices.get(device_id).port}, and this may be another; "
                "set device_id in its sketch, or use that port, or run `driftlet devices MODEL --forget`."
            )

    def _begin(self, device: Device, recorder: Recorder) -> None:
        """Finds out what the device runs, does what was requested, and sets the loop going."""
        self._ready = False
        self._start_loop(device, recorder)
        if deploying.serve_requests(device, recorder):
            self._start_loop(device, recorder)
        self._ready, self._next_status = True, 0

    def _start_loop(self, device: Device, recorder: Recorder) -> None:
        store, options, self._agent = self._store, self._options, None
        self._info = info = recorder.identify(device)
        version = (
            None if info.source == "none" else lineage.recognise(store, self._folder, recorder.device, info.model_crc)
        )
        if not version and (version := adoption.adopt(recorder, self._folder, device, options.policy)):
            self._info = info = device.info()
        if not version:
            self._classes = [] if info.source == "none" else device.class_names()
            self._only_watch(recorder)
            return
        with recorder.transaction(problem="", info=asdict(info), last_seen=store.clock()):
            if version.deployed is not None and version.number != store.devices.get(recorder.device).version:
                store.versions.mark_running(recorder.device, self.owner, version.number)
        model = store.versions.model(recorder.device, version.number)
        self._journal = journal = StoreJournal(recorder, version, model)
        policy = options.policy or Policy.for_model(model, options.budget)
        if not (options.policy or options.labels):
            policy = replace(policy, windows=max(policy.windows, FEWEST_TO_GROUP))
        self._agent = Agent(
            model, device, options.labels or People(journal, options.patience), policy, journal.report, journal
        )

    def _only_watch(self, recorder: Recorder) -> None:
        info = self._info
        runs = "no model" if info.source == "none" else f"model {info.model_crc:08x}, which the agent does not know"
        problem = f"It runs {runs}, so it is only watched. `driftlet versions MODEL --deploy current` replaces that."
        with recorder.transaction(problem=problem, version=None):
            key = f"unknown {recorder.device} {info.model_crc} {info.boot}"
            self._store.timeline.add(recorder.device, "unknown-model", problem, urgent=True, key=key)

    def _watch(self, device: Device, recorder: Recorder, timeout: float) -> None:
        recorder.backlog.stamp(device.poll(timeout), self._store.clock())
        if recorder.backlog.events or recorder.backlog.lines:
            events = recorder.unheard()
            with recorder.storing(events, None, None):
                self._ready = not any(event.kind == "reset" for event in events)
            device.acknowledge()

    def _note_status(self, device: Device, recorder: Recorder) -> None:
        agent, status = self._agent, None
        if agent:
            self._journal.save()
            if agent.crc != self._info.model_crc:
                self._info = recorder.identify(device)
        if self._info.source != "none":
            with contextlib.suppress(RefusedError):  # it has restarted with no model, as the next poll will say
                status = device.status()
                recorder.backlog.clock.mark(status.index, self._store.clock())
        info = self._info
        model = agent.model if agent else None
        classes = model.classes if model else self._classes
        recorder.note_status(info, status, classes, model)
        if status and self._options.health:
            self._collector = self._collector or Collector(self._store, recorder.device, recorder.transaction)
            self._collector.tend(device, info, status.concept_id, classes, model)
        self._next_status = time.monotonic() + self._options.status_period
