"""One client for every device: on a port, or inside this process."""

import contextlib
import secrets
import zlib
from collections.abc import Callable
from typing import Self

import numpy as np

from driftlet.device import delta, protocol
from driftlet.device.board import Board
from driftlet.device.errors import LinkError, RefusedError, ResetError
from driftlet.device.messages import RESULT, Event, Info, Message, Sample, Status
from driftlet.device.profile import LAYOUT, Tally
from driftlet.device.session import RESETS, Session
from driftlet.device.transport import BAUD, SerialTransport, Transport
from driftlet.errors import DriftletError
from driftlet.model.blob import HEADER_SIZE

FEED_BATCH = 1024


class Device:
    """A device that runs driftlet's firmware. Use it from one thread.

    Commands are retried through noise and resets. If the port fails or the device stays silent they raise
    `LinkError`; the object stays good, and its next call reconnects, to the same device only.
    """

    def __init__(self, transport: Transport, first_sequence: int = 0) -> None:
        try:
            self._session = Session(transport, first_sequence)
        except BaseException:
            transport.close()
            raise
        self._known_blob = b""
        self._last_polled: Event | None = None

    @classmethod
    def open(cls, url: str, baud: int = BAUD) -> Self:
        """Connects to a port name or pyserial URL, such as /dev/ttyACM0, COM3 or socket://localhost:7000."""
        # A random start keeps a reply to the last host from passing for a reply to this one.
        return cls(SerialTransport(url, baud), secrets.randbelow(2**16))

    @classmethod
    def in_process(cls, blob: bytes, concept_id: int = 0, clusters: int = 0) -> Self:
        """Runs the firmware's C here, with `blob` built in. It is deterministic, and never sleeps."""
        device = cls(Board(blob, concept_id, clusters=clusters))
        device._known_blob = blob
        return device

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Leaves the device to its sensor, and frees the port. Acknowledges nothing."""
        self._session.close()

    def clock(self) -> float:
        """Seconds, as `poll` counts them. A simulated device keeps a time of its own."""
        return self._session.transport.clock()

    def info(self) -> Info:
        self._session.insist("info")
        return self._session.info

    def status(self) -> Status:
        """What the latest window gave."""
        return protocol.status(self._session.insist("status"))

    def class_names(self) -> list[str]:
        """Of the running model, by class index."""
        names: list[str] = []
        while (reply := self._session.insist("name", len(names)))["found"]:
            names.append(reply.data.decode(errors="replace"))
        return names

    def poll(self, timeout: float = 0) -> list[Message]:
        """What the device has said, after waiting up to `timeout` seconds for something.

        Each event comes once, in order. The device keeps it until `acknowledge`, and gives it to the next host if that
        never happens: store events under `(device_id, boot, sequence)`.
        """
        messages = self._session.poll(timeout)
        for message in messages:
            if isinstance(message, Event):
                self._last_polled = message
        return messages

    def acknowledge(self, event: Event | None = None) -> None:
        """Lets the device forget `event` and those before it; by default, every event that `poll` has returned."""
        if last := event or self._last_polled:
            self._session.acknowledge(last)

    def collect(self, count: int, stride: int = 1) -> None:
        """Asks for `count` samples from the next window on, one in `stride` usable windows. 0 stops.

        This replaces any collection under way. The device starts one of 256 by itself at each drift, or when a host
        connects during an episode, and stops when the episode ends. Later samples make up for any lost on the way.
        """
        self._session.insist("collect", count, stride)
        self._session.inbox.missed = 0

    def watch(self, period: int = 1) -> None:
        """Asks for a `Status` every `period` windows, as far as the link has room. 0 stops."""
        self._stand("watch", period)

    def record(self, on: bool = True) -> None:
        """Starts or stops a stream of `Readings`. It needs no model. The last readings come with the next `poll`."""
        self._stand("record", int(on))

    def _stand(self, verb: str, number: int) -> None:
        self._session.insist(verb, number)
        self._session.standing[verb] = (number,)

    def tally(self, stored: Tally | None = None) -> Tally | None:
        """The device's running profile, or None if its build has none. Pass the last tally that is safely stored.

        After a recall or an update, the device counts no latents until it has been given a tally with all the old ones.
        """
        for _ in range(RESETS):
            boot = self._session.info.boot
            windows = stored.latent_windows if stored and stored.boot == boot else 0
            with contextlib.suppress(ResetError):
                data = self._session.call("profile", windows, boot=boot).data
                return Tally(boot, data) if len(data) == LAYOUT.itemsize else None
        raise LinkError("the device keeps restarting; check its power supply")

    def check(self) -> None:
        """Has the device check its model's CRC and known answers. Its detector starts afresh, in the same episode."""
        self._session.insist("check")

    def read_blob(self) -> bytes:
        """The running model, read from the device."""
        info = self._running()
        blob = self._read(0, info.model_size)
        if zlib.crc32(blob[8:]) != info.model_crc:
            raise DriftletError("the model read from the device is damaged; reset the device, and try again")
        self._known_blob = blob
        return blob

    def read_features(self) -> bytes:
        """The contents of the running model's features section, which is quicker to read than the rest."""
        start = HEADER_SIZE + 8
        return self._read(start, start + int.from_bytes(self._read(start - 4, start), "little"))

    def _read(self, start: int, end: int) -> bytes:
        spans = ((at, min(protocol.MAX_READ, end - at)) for at in range(start, end, protocol.MAX_READ))
        return b"".join(self._session.insist("read", *span).data for span in spans)

    def push(
        self,
        blob: bytes,
        concept_id: int,
        ends_episode: bool = True,
        *,
        base: bytes | None = None,
        progress: Callable[[float], object] = lambda done: None,
    ) -> Info:
        """Stores `blob` in the device's flash, and runs it from `concept_id`. On `RefusedError` the old model goes on.

        An open episode ends with a `deploy` event, or goes on if not `ends_episode`. With none open, the `deploy` has
        episode 0. Only what differs from the running blob is sent, if that is `base` or was last pushed or read here.
        """
        before = self.info()
        for resets_left in range(RESETS, -1, -1):
            known = (old for old in (base, self._known_blob) if old and protocol.model_crc(old) == before.model_crc)
            try:
                boot = self._session.info.boot
                self._send(blob, next(known, b""), boot, progress)
                self._session.call("commit", concept_id, int(ends_episode), boot=boot)
                break
            except RefusedError as error:
                raise RefusedError("the model", error.cause) from None
            except ResetError:
                now = self.info()
                if now.source != before.source and now.model_crc == protocol.model_crc(blob):
                    break
                if not resets_left:
                    raise
        self._known_blob = blob
        return self._session.info

    def _send(self, blob: bytes, running: bytes, boot: int, progress: Callable[[float], object]) -> None:
        self._session.call("begin", len(blob), boot=boot)
        for step in delta.plan(blob, running):
            if step.source is None:
                self._session.call("put", step.offset, data=step.data, boot=boot)
            else:
                self._session.call("copy", step.offset, step.source, len(step.data), boot=boot)
            progress(min(1, (step.offset + len(step.data)) / len(blob)))

    def rollback(self) -> Info:
        """Goes back to the model before the last push, or else to the built-in one. An open episode goes on."""
        before = self.info()
        if not before.source.startswith("slot"):
            raise RefusedError("to roll back", "state", "it runs what it was flashed with, so there is nothing to undo")
        for _ in range(RESETS):
            with contextlib.suppress(ResetError):
                self._session.call("rollback")
            if self.info().source != before.source:
                return self._session.info
        raise LinkError("the device restarts whenever it rolls back; check its power supply")

    def pause_sensor(self, paused: bool = True) -> None:
        """Has the device ignore its sensor, as `feed` does; until `close`, or some seconds without a word from here."""
        self._session.insist("pause", int(paused))

    def feed(self, windows: np.ndarray, missing: np.ndarray | None = None) -> np.ndarray:
        """Runs windows in order, in place of the sensor's, and returns a `RESULT` for each one that it ran.

        It stops right after a window that leaves an event or a sample to poll. `windows` is int16 (windows, readings,
        channels) or float32 (rows, columns); where `missing` is true, the sensor is taken to have given nothing.
        """
        session, info = self._session, self._session.info
        if info.source == "none":
            info = self._running()
        table = info.kind == "table"
        shape, dtype = ((info.channels,), "float32") if table else ((info.window, info.channels), "int16")
        if windows.shape[1:] != shape or windows.dtype != np.dtype(dtype):
            raise DriftletError(
                f"the model takes {dtype} windows of shape {shape}, not {windows.dtype} of shape {windows.shape[1:]}"
            )
        missing = np.zeros(len(windows), bool) if missing is None else np.asarray(missing, bool)
        if missing.shape != (len(windows),):
            raise DriftletError(f"`missing` needs one flag for each of the {len(windows)} windows")
        parts, done = [np.empty(0, RESULT)], 0
        while done < len(windows):
            seen = len(session.messages)
            if isinstance(session.transport, Board):
                batch = slice(done, done + FEED_BATCH)
                parts.append(session.transport.feed(windows[batch], missing[batch]))
                session.receive(0)
            else:
                parts.append(self._feed_one(windows[done], missing[done], info.boot))
            session.catch_up()
            done += len(parts[-1])
            if any(isinstance(message, Event | Sample) for message in session.messages[seen:]):
                break
        return parts[-1] if len(parts) <= 2 else np.concatenate(parts)

    def _feed_one(self, window: np.ndarray, missing: bool, boot: int) -> np.ndarray:
        if missing:
            reply = self._session.call("miss", boot=boot)
        else:
            data = window.tobytes()
            for offset in range(0, len(data), protocol.CHUNK):
                reply = self._session.call("feed", offset, data=data[offset : offset + protocol.CHUNK], boot=boot)
        status = protocol.status(reply)
        return np.array([tuple(getattr(status, name) for name in RESULT.names or ())], RESULT)

    def _running(self) -> Info:
        if (info := self.info()).source == "none":
            raise DriftletError("the device has no model; give it one with `driftlet push`")
        return info
