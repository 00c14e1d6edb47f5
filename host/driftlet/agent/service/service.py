"""The threads: one for each connection and each channel, and a few for chores."""

import contextlib
import importlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from driftlet.agent import presence
from driftlet.agent.health import checker
from driftlet.agent.service.alerts import Channel, alert_record
from driftlet.agent.service.courier import Courier
from driftlet.agent.service.keeper import Keeper
from driftlet.agent.service.options import Options
from driftlet.agent.service.silence import Silences
from driftlet.agent.store import Alert, Store, StoreError
from driftlet.device import Device
from driftlet.device.transport import BAUD
from driftlet.errors import DriftletError
from driftlet.model import Model

log = logging.getLogger("driftlet.agent")
"""Hears of what cannot go on the timeline: a port that will not open, or a store that fails."""

_TRAINING = "driftlet.train.fitting"
_LISTEN = 0.1
_TICK = 0.2
_RETRY = 1.0
_RETRY_AFTER_BUG = 30.0
_PRUNE_EVERY = 3600.0
_SUBSCRIBE_EVERY = 60.0
_FIRST_TRIES = 2.5
"""Seconds in which a monitor lets go of a port."""
_LAST_WORDS = 5.0
"""Seconds for which `close` waits for threads. One that is still at work is left, as a kill would leave it."""


class Service:
    """Looks after devices that run the model in `folder`, from `attach` until `close`.

    `store` is the model folder's own unless another is given.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        store: Store | None = None,
        options: Options | None = None,
        channels: Sequence[Channel] = (),
    ) -> None:
        self.folder, self.options, self._channels = Path(folder), options or Options(), channels
        Model.load(self.folder)
        self._exits = contextlib.ExitStack()
        self.store = store or self._exits.enter_context(Store(self.folder, create=True))
        self.keepers: dict[str, Keeper] = {}
        self.problems: dict[str, str | None] = {}
        """By the name of each connection and chore that has had a turn: what went wrong in the last one."""
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._started = time.monotonic()
        self._store_alarm = -_PRUNE_EVERY
        self._silences = Silences(self.store, self.options.offline_after)
        self._next_subscription = 0.0
        self.every(1, "loading PyTorch", self._prepare_to_train)
        self.every(_TICK, "requests", self._dispatch)
        self.every(self.options.lease / 4, "leases", self._renew)
        if self.options.health:
            self.every(checker.EVERY, "health", checker.Checker(self.store))
        self.every(_PRUNE_EVERY, "retention", partial(self.store.prune, self.options.keep_days))
        for channel in channels:
            self.every(_TICK, channel.name, Courier(self.store, channel, self.options.lease, self._stopping.is_set))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + _LAST_WORDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._exits.close()

    def keeper(self, name: str, connect: Callable[[], Device], options: Options | None = None) -> Keeper:
        """For a caller with threads of its own, who then calls `step` and `close`. Leases and requests are seen to."""
        if name in self.keepers:
            raise DriftletError(f"{name} is given twice; name each port once.")
        self.keepers[name] = keeper = Keeper(self.folder, self.store, name, connect, options or self.options)
        return keeper

    def attach(self, name: str, connect: Callable[[], Device]) -> None:
        """Looks after whatever `connect` opens, on a thread of its own, and calls it again after each failure."""
        keeper = self.keeper(name, connect)

        def run() -> None:
            with contextlib.closing(keeper):
                self._repeat(0, name, partial(keeper.step, _LISTEN))

        self._spawn(name, run)

    def attach_port(self, url: str, baud: int = BAUD) -> None:
        self._exits.enter_context(presence.announced(url, self.store.place))
        self.attach(url, partial(Device.open, url, baud))

    def owners(self) -> list[str]:
        """The names under which it holds its devices in the store."""
        return [keeper.owner for keeper in list(self.keepers.values()) if keeper.device]

    def await_device(self) -> bool:
        """Waits until a device has answered, or every connection has failed for a moment. Returns which."""
        deadline, keepers = time.monotonic() + _FIRST_TRIES, self.keepers.values()
        while not any(keeper.answered for keeper in keepers):
            if time.monotonic() > deadline and all(keeper.name in self.problems for keeper in keepers):
                return False
            time.sleep(0.05)
        return True

    def every(self, seconds: float, name: str, chore: Callable[[], object]) -> None:
        """Runs a chore on a thread of its own, now and so long after each turn."""
        self._spawn(name, partial(self._repeat, seconds, name, chore))

    def _spawn(self, name: str, work: Callable[[], object]) -> None:
        self._threads.append(threading.Thread(target=work, name=name, daemon=True))
        self._threads[-1].start()

    def _repeat(self, seconds: float, name: str, chore: Callable[[], object]) -> None:
        while not self._stopping.is_set():
            self._stopping.wait(self.attempt(name, chore, seconds))

    def attempt(self, name: str, chore: Callable[[], object], seconds: float) -> float:
        """Runs one turn, and tells of any new trouble. Returns how long to rest: `seconds`, or more after a failure."""
        problem, pause = None, seconds
        try:
            chore()
        except Exception as error:  # one device's trouble, even a bug, must not stop the others
            expected = isinstance(error, DriftletError | OSError)
            problem = str(error) if expected else f"{type(error).__name__}: {error}"
            pause = max(min(seconds, _RETRY_AFTER_BUG), _RETRY) if expected else _RETRY_AFTER_BUG
            if isinstance(error, StoreError):
                self._raise_store_alarm(problem)
            elif problem != self.problems.get(name):
                log.warning("%s", problem if name in problem else f"{name}: {problem}", exc_info=not expected)
        self.problems[name] = problem
        return pause

    def _raise_store_alarm(self, problem: str) -> None:
        """It cannot wait in the store, so it is sent straight away: once an hour, for as long as the trouble lasts."""
        if (now := time.monotonic() - self._started) < self._store_alarm + _PRUNE_EVERY:
            return
        self._store_alarm = now
        log.warning("%s", problem)
        record = alert_record(Alert(0, None, time.time(), "store-failed", problem, "agent", {}, True), None)

        def send(channel: Channel) -> None:
            with contextlib.suppress(DriftletError):
                channel.send(record)

        for channel in self._channels:
            threading.Thread(target=send, args=(channel,), daemon=True).start()

    def _prepare_to_train(self) -> None:
        """While a person thinks. An agent that has nothing to ask is spared the memory."""
        if _TRAINING not in sys.modules and self.store.questions.waiting():
            importlib.import_module(_TRAINING)

    def _dispatch(self) -> None:
        if wanted := self.store.requests.owners_wanted():
            for keeper in list(self.keepers.values()):
                if keeper.owner in wanted:
                    keeper.wanted.set()
        if time.monotonic() >= self._next_subscription:
            self.store.deliveries.subscribe([channel.name for channel in self._channels])
            self._next_subscription = time.monotonic() + _SUBSCRIBE_EVERY
        self.store.deliveries.queue()

    def _renew(self) -> None:
        owners = self.owners()
        self.store.devices.renew(owners, self.options.lease)
        self._silences.tell(self.keepers, set(owners))
