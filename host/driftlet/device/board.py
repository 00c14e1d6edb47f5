"""The firmware's C, run inside this process."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from driftlet.core._native import ffi, lib
from driftlet.device.errors import EXPLANATIONS
from driftlet.device.messages import RESULT
from driftlet.errors import DriftletError

RAM_SIZE = 1 << 20
SLOT_SIZE = 1 << 22
SUMMARY_WINDOWS = 72
_SUMMARY_WORDS = 1 << 14


def ram_flash(memory: np.ndarray) -> Any:
    """A `driftlet_flash_t` whose two slots are the halves of `memory`, which the caller keeps alive."""
    return lib.driftlet_ram_flash(ffi.from_buffer(memory), memory.nbytes // 2)


class Board:
    """A device with no hardware, and the transport to it. Its time passes only while a reader waits in vain.

    `blob` is the built-in model. With none, give the sensor's `channels`. `flash` is a `driftlet_flash_t`. With
    `clusters`, it uploads summaries of so many in place of samples.
    """

    name = "the in-process device"

    def __init__(
        self,
        blob: bytes | None,
        concept_id: int = 0,
        *,
        flash: Any = None,
        ram_size: int = RAM_SIZE,
        device_id: int = 1,
        boot: int = 1,
        channels: int = 0,
        table: bool = False,
        rate_hz: float = 0,
        timed: bool = False,
        clusters: int = 0,
    ) -> None:
        self._blob = np.frombuffer(blob or b"", np.uint8).copy()  # aligned
        self._ram = np.zeros(ram_size, np.uint8)
        self._slots = np.zeros(2 * SLOT_SIZE if flash is None else 0, np.uint8)
        self._buffer = ffi.new("uint8_t[]", 4096)
        self._now = 0.0
        self._summary_ram = ffi.new("uint32_t[]", _SUMMARY_WORDS if clusters else 0)
        self._summary = ffi.new(
            "driftlet_summary_t *", [self._summary_ram, ffi.sizeof(self._summary_ram), clusters, SUMMARY_WINDOWS]
        )
        self.state = ffi.new("driftlet_t *")
        self.config = config = ffi.new("driftlet_config_t *")
        config.model, config.model_size = ffi.from_buffer(self._blob) if blob else ffi.NULL, self._blob.size
        config.ram, config.ram_size = ffi.from_buffer(self._ram), ram_size
        config.flash = ram_flash(self._slots) if flash is None else flash
        config.concept_id, config.device_id, config.boot_id = concept_id, device_id, boot
        config.sensor.channels, config.sensor.rate_millihertz = channels, round(rate_hz * 1000)
        config.sensor.table = table
        config.now = ffi.addressof(lib, "board_now") if timed else ffi.NULL
        if error := lib.driftlet_start(self.state, config):
            cause = ffi.string(lib.driftlet_error_name(error)).decode()
            raise DriftletError(f"{self.name} cannot start the model: {EXPLANATIONS[cause]}")

    def reset(self) -> None:
        """Boots again. Only the flash survives."""
        if self.config.boot_id:
            self.config.boot_id += 1
        lib.driftlet_start(self.state, self.config)

    def sense(self, readings: np.ndarray) -> None:
        """Takes (readings, channels) from the sensor: int16 counts, or a table's float32 rows."""
        sensor = self.state.sensor
        if readings.shape[1:] != (sensor.channels,) or readings.dtype != (np.float32 if sensor.table else np.int16):
            raise DriftletError(f"{readings.dtype} readings of shape {readings.shape} do not fit the model's sensor")
        readings = np.ascontiguousarray(readings)
        if sensor.table:
            for row in readings:
                lib.driftlet_add_row(self.state, ffi.from_buffer("float[]", row))
        else:
            lib.driftlet_add(self.state, ffi.from_buffer("int16_t[]", readings), len(readings))

    def sense_values(self, values: Sequence[float]) -> None:
        """Takes one reading in the model's units."""
        if len(values) != self.state.sensor.channels:
            raise DriftletError(f"{len(values)} values do not fit the model's sensor")
        lib.driftlet_add_values(self.state, list(values))

    def class_name(self) -> str:
        return ffi.string(lib.driftlet_class_name(self.state)).decode()

    def age(self, count: int) -> None:
        """Sets the counters of a board that has just booted, as if it had run for years."""
        lib.board_age(self.state, count)

    def gap(self) -> None:
        lib.driftlet_gap(self.state)

    def miss(self, readings: int) -> None:
        lib.driftlet_missing(self.state, readings)

    def feed(self, windows: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """Does what the `feed` and `miss` commands do, until the device has something to say."""
        results = np.empty(len(windows), RESULT)
        arrays = map(ffi.from_buffer, (np.ascontiguousarray(windows), np.ascontiguousarray(missing), results))
        return results[: lib.board_feed(self.state, len(windows), *arrays)]

    def write(self, data: bytes) -> None:
        lib.driftlet_receive(self.state, data, len(data))

    def read(self, timeout: float = 0) -> bytes:
        received = b""
        while size := lib.driftlet_summary_transmit(self._summary, self.state, self._buffer, len(self._buffer)):
            received += ffi.buffer(self._buffer, size)[:]
        if not received:
            self._now += timeout
        return received

    def clock(self) -> float:
        return self._now

    def close(self) -> None:
        pass
