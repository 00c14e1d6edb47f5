"""The time that one window takes: estimated for a board, or measured on a device."""

from dataclasses import dataclass

import numpy as np

from driftlet.budget.boards import Board
from driftlet.budget.costs import cpus
from driftlet.budget.work import CASES
from driftlet.device import Device, Status, protocol
from driftlet.errors import DriftletError
from driftlet.model import Model

_CYCLES_PER_INSTRUCTION = {
    "cortex-m4": (1.42, "modelled from Arm's timings, with no flash wait states"),
    "cortex-m0plus": (1.5, "assumed"),
    "xtensa": (1.3, "assumed"),
    "rv32": (1.4, "assumed"),
}
_ENOUGH_WINDOWS = 200


@dataclass(frozen=True)
class Latency:
    """In seconds."""

    mean: float
    p95: float
    drifted: float
    source: str
    windows: int = 0
    """That were timed."""


def estimate_latency(model: Model, board: Board) -> Latency:
    own = board.cycles_per_instruction
    cycles, source = (own, "as given") if own else _CYCLES_PER_INSTRUCTION[board.cpu]
    mean, p95, drifted = (
        cpus()[board.cpu].instructions(model, case) * cycles / board.clock_mhz / 1e6 for case in CASES
    )
    return Latency(
        mean, p95, drifted, f"estimated, at {board.clock_mhz:g} MHz and {cycles:g} cycles an instruction ({source})"
    )


def measure_latency(device: Device, model: Model, board: Board, seconds: float) -> Latency:
    """By the device's own clock, on its sensor's windows, for at most `seconds`. This changes nothing on the device."""
    if device.info().model_crc != protocol.model_crc(model.blob()):
        raise DriftletError("The device does not run this model; give it to the device with `driftlet push` first.")
    device.watch(1)
    seen: list[Status] = []
    deadline = device.clock() + seconds
    while len(seen) < _ENOUGH_WINDOWS and (left := deadline - device.clock()) > 0:
        seen += [message for message in device.poll(left) if isinstance(message, Status) and message.usable]
    device.watch(0)
    if not seen:
        raise DriftletError(f"The device ran no usable window in {seconds:g} s; check its sensor, or raise --seconds.")
    if not any(status.took for status in seen):
        raise DriftletError("The device has no clock; set `now` in its driftlet_config_t, or leave out --port.")
    # A window in one state stands in for the other by the ratio of their estimates.
    guess = estimate_latency(model, board)
    ratio = guess.drifted / guess.mean
    quiet = [status.took / 1e6 for status in seen if not status.drifted]
    drifted = [status.took / 1e6 for status in seen if status.drifted]
    source = f"measured by the device, on {len(seen):,} windows"
    if not quiet or not drifted:
        source += f"; scaled by the estimate for windows {'during' if quiet else 'outside'} drift"
    quiet = quiet or [took / ratio for took in drifted]
    mean = float(np.mean(quiet))
    return Latency(mean, float(np.quantile(quiet, 0.95)), float(np.mean(drifted or mean * ratio)), source, len(seen))
