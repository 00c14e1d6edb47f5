"""Whether a board can run a model, and how it must read its accelerometer for it."""

import math
import re
from dataclasses import dataclass, replace

from driftlet.data import Sensor
from driftlet.data.units import conversion, name_key, split_unit
from driftlet.device.hardware import COUNTS_PER_G, KB, SLOT_SIZE, Hardware
from driftlet.errors import DriftletError
from driftlet.model import Model

RECORDING_RATE_HZ = 500
"""Three axes at this rate leave room to spare at 115,200 baud."""
CONCEPTS = 8
LEAST_RAM = 48 * KB
_UPLOAD_RAM = 4 * KB
_OWN_SKETCH = "Use the library in a sketch of your own, as its OwnSensor example does."
_RECORD_HERE = "Flash with no model, record on this board, and train on that."


@dataclass(frozen=True)
class Sampling:
    """As the firmware's `DriftletSampling`, and the RAM to go with it."""

    rate_hz: float
    axes: str
    units_per_g: float
    ram: int
    notes: tuple[str, ...] = ()


def plan_sampling(
    board: Hardware, model: Model | None, rate_hz: float | None = None, axes: str | None = None, unit: str | None = None
) -> Sampling:
    """`rate_hz`, `axes` and `unit` fill in what the model does not say. What the board cannot give is refused."""
    if axes is not None and not (re.fullmatch("[xyz]{1,3}", axes := axes.lower()) and len(set(axes)) == len(axes)):
        raise DriftletError("--axes takes one to three of x, y and z, such as xyz or z.")
    if model is None:
        if axes and list(axes) != sorted(axes):  # a recording does not name its axes, so their order must be known
            raise DriftletError(f"Record the axes in their own order: --axes {''.join(sorted(axes))}.")
        notes = _check_rate(board, rate_hz) if rate_hz else ()
        return Sampling(rate_hz or RECORDING_RATE_HZ, axes or "xyz", _units_per_g(unit or "g"), LEAST_RAM, notes)
    sensor = model.sensor
    if sensor.kind == "table":
        raise DriftletError(f"The model takes rows of a table, and the board reads an accelerometer. {_OWN_SKETCH}")
    if sensor.rate_hz and rate_hz and rate_hz != sensor.rate_hz:
        raise DriftletError(f"The model was trained at {sensor.rate_hz:g} Hz; leave --rate out.")
    if not (rate_hz := sensor.rate_hz or rate_hz):
        raise DriftletError("The model's data gave no rate; say what it was with --rate.")
    notes = _check_rate(board, rate_hz)
    return Sampling(rate_hz, _axes(sensor, axes), _scale(sensor, unit), _ram(board, model), notes)


def _check_rate(board: Hardware, rate_hz: float) -> tuple[str, ...]:
    able = [chip for chip in board.accelerometers if chip.gives(rate_hz)]
    if not able:
        rates = "; ".join(f"the {chip.name} has {chip.rate_words}" for chip in board.accelerometers)
        raise DriftletError(f"The {board.title} cannot read at {rate_hz:g} Hz: {rates}. {_RECORD_HERE}")
    if len(able) < len(board.accelerometers):
        return (f"Only a board with the {able[0].name} can read at {rate_hz:g} Hz.",)
    return ()


def _axes(sensor: Sensor, given: str | None) -> str:
    keys = [name_key(split_unit(name)[0]) for name in sensor.channels]
    names = ", ".join(sensor.channels[:6])
    if len(keys) > 3:
        raise DriftletError(
            f"The model has {len(keys)} channels ({names}), and the board reads three axes of acceleration. "
            "Train on those alone, with --channels."
        )
    if given:
        if len(given) != len(keys):
            raise DriftletError(f"--axes needs one letter for each of the model's channels: {names}.")
        return given
    named = [re.fullmatch(r"(?:acc|accelerometer|acceleration)?([xyz])(?:acc|accel|axis)?", key) for key in keys]
    if len(set(axes := "".join(match[1] for match in named if match))) == len(keys):
        return axes
    if len(keys) == 3 and all(re.fullmatch(r"(?:c|ch|channel|col|column|value)?\d", key) for key in keys):
        return "xyz"
    raise DriftletError(
        f"The model's channels ({names}) name no axes of an accelerometer. If they are, say which with --axes, such as "
        f"--axes {'xyz'[-len(keys) :]}."
    )


def _units_per_g(unit: str) -> float:
    if not (step := conversion("g", unit)):
        raise DriftletError(f"The board measures acceleration, which cannot be given in {unit}. {_OWN_SKETCH}")
    return step[0]


def _scale(sensor: Sensor, given: str | None) -> float:
    if sensor.counts_per_unit is None or (sensor.unit and conversion("counts", sensor.unit)):
        if given != "counts" or sensor.counts_per_unit not in (None, 1):
            raise DriftletError(
                "The model was trained on raw counts, whose size is unknown. If 4,096 of them make one g, as on this "
                "board, say --unit counts; otherwise train again with --unit g and the --scale that gives it."
            )
        return 1 if sensor.counts_per_unit is None else COUNTS_PER_G
    if sensor.unit and given and conversion(given, sensor.unit) != (1, 0):
        raise DriftletError(f"The model was trained in {sensor.unit}; leave --unit out.")
    # A recording from the examples names no unit, but its scale tells which they were flashed with.
    scales = {unit: COUNTS_PER_G / _units_per_g(unit) for unit in ("g", "m/s2", "mg")}
    own = (unit for unit, scale in scales.items() if math.isclose(scale, sensor.counts_per_unit or 0, rel_tol=1e-6))
    if not (unit := sensor.unit or given or next(own, None)):
        raise DriftletError(
            "The model's data named no unit. Say --unit g (as Arduino's IMU libraries give), or --unit m/s2."
        )
    return _units_per_g(unit)


def _ram(board: Hardware, model: Model) -> int:
    """Enough for `CONCEPTS` concepts like the largest, as far as the board has it."""
    size, least = len(model.blob()), model.ram + _UPLOAD_RAM
    if size > SLOT_SIZE - 32 or least > board.spare_ram:
        raise DriftletError(
            f"The model needs {size:,} B of flash and {least:,} B of RAM, and the {board.title} has "
            f"{SLOT_SIZE - 32:,} and {board.spare_ram:,} for it. Train it again with --board {board.name}."
        )
    largest = max(model.concepts, key=lambda concept: len(concept.modes))
    copies = tuple(replace(largest, id=number) for number in range(2))
    one, two = (replace(model, concepts=copies, resident=resident).ram for resident in ((0,), (0, 1)))
    wanted = least + max(CONCEPTS - len(model.resident), 0) * (two - one)
    return min(max(wanted, LEAST_RAM), board.spare_ram)
