"""A model's budget on a board."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from driftlet.budget.boards import Board
from driftlet.budget.costs import cpus
from driftlet.budget.latency import Latency, estimate_latency
from driftlet.budget.quantities import time_words
from driftlet.budget.work import CASES
from driftlet.device import Device, protocol
from driftlet.device.board import Board as InProcess
from driftlet.errors import DriftletError
from driftlet.model import Model

RAM_SHARE, CPU_SHARE = 0.25, 0.7
USUAL_DAYS = 30
"""The battery life that the scores are against, if none is asked for."""
_SLOT_HEADER = 32
_RES_WEIGHTS = (0.3, 0.3, 0.4)
"""Of memory, CPU and energy."""
_IAA_PENALTY = 0.2
_BITS_A_BYTE = 10
_SAMPLE_TEXT = len("@00000000 100 sample index=1000000 episode=1 class=0 event=1 :*00000000\n")
_HEARTBEAT_TEXT = len("@00000000 10000 ok event=1 sample=100*00000000\n")
_PUT_TEXT = len(">00000000 10000 put 10000 :*00000000\n@00000000 10000 ok*00000000\n")


@dataclass(frozen=True)
class Use:
    """How the board is to be used."""

    period: float | None = None
    """Seconds from one window to the next. By default, windows follow each other at the sensor's rate."""
    battery_mah: float = 1000
    days: float | None = None
    """That the battery must last. This sets the energy budget."""
    accuracy: float | None = None
    """For the IAA score. By default, that on the model's exemplars."""

    def __post_init__(self) -> None:
        if any(value is not None and math.isnan(value) for value in vars(self).values()):
            raise DriftletError("The battery's charge, its days or the accuracy is not a number; give one.")


@dataclass(frozen=True)
class Budget:
    """Instructions, latency and energy are for one window. docs/budget.md describes each field."""

    board: str
    fits: bool
    problems: tuple[str, ...]
    flash_bytes: int
    flash_limit: int
    code_bytes: int
    model_flash_bytes: int
    ram_bytes: int
    ram_limit: int
    model_ram_bytes: int
    concepts_that_fit: int
    instructions: int
    instructions_p95: int
    instructions_drifted: int
    latency_ms: float
    latency_p95_ms: float
    latency_drifted_ms: float
    measured_windows: int
    period_ms: float
    cpu_share: float
    cpu_share_drifted: float
    link_share: float
    link_share_drifted: float
    update_seconds: float
    energy_uj: float
    power_mw: float
    battery_days: float
    battery_days_awake: float
    res: float
    iaa: float
    sources: dict[str, str]


def _base64(size: int) -> int:
    return 4 * math.ceil(size / 3)


def _given_ram(model: Model) -> int:
    """What `driftlet_config_t.ram` must hold, in the core's own words."""
    with Device(InProcess(model.blob(), ram_size=model.ram + (1 << 16))) as device:
        return device.info().ram_needed


def _period(model: Model, use: Use) -> tuple[float, str]:
    if use.period:
        return use.period, "as given"
    if model.sensor.rate_hz:
        return model.sensor.window / model.sensor.rate_hz, "from the sensor's rate"
    return 1.0, "assumed, as the model has no rate; set it with --every"


def _accuracy(model: Model, use: Use) -> tuple[float, str]:
    if use.accuracy is not None:
        return use.accuracy, f"{use.accuracy:.1%}, as given"
    concept = model.concepts[model.resident[-1]]
    if concept.readout:
        return 1.0, "taken as 100%, since a regression has no classes; give your own with --accuracy"
    right = float(np.mean([np.mean(concept.classify(mode.exemplars) == mode.class_index) for mode in concept.modes]))
    return right, f"{right:.1%} on the model's exemplars, most of which it learnt from; give your own with --accuracy"


def _concepts_that_fit(model: Model, spare_flash: int, spare_ram: int) -> int:
    """Each further one is taken to be like the latest."""
    latest = model.concepts[model.resident[-1]]
    one = replace(model, concepts=(replace(latest, id=0),), resident=(0,))
    two = replace(one, concepts=(*one.concepts, replace(latest, id=1)), resident=(0, 1))
    more = min(spare_flash // (len(two.blob()) - len(one.blob())), spare_ram // (two.ram - one.ram))
    return max(0, len(model.resident) + more)


def budget_of(model: Model, board: Board, use: Use | None = None, measured: Latency | None = None) -> Budget:
    """By the rules and scores of Guettas's course chapter, "Machine Learning for IoT" (2024)."""
    use, costs, blob = use or Use(), cpus()[board.cpu], len(model.blob())
    given, own = _given_ram(model), costs.state_bytes + costs.stack_bytes
    flash, ram = costs.code_bytes + blob, given + own
    ram_limit = min(int(RAM_SHARE * board.ram), (board.spare_ram or board.ram) + own)
    slot = board.slot - _SLOT_HEADER
    latency = measured or estimate_latency(model, board)
    period, period_source = _period(model, use)
    busy, busiest = latency.mean / period, latency.drifted / period
    current = board.sleep_ma + min(busy, 1) * (board.active_ma - board.sleep_ma)
    days = use.battery_mah / current / 24
    rules = (
        (flash, board.flash, f"It needs {flash:,} B of flash, and there are {board.flash:,}."),
        (blob, slot, f"The model is {blob:,} B, and a slot for updates takes {slot:,}."),
        (ram, ram_limit, f"It needs {ram:,} B of RAM, and may have {ram_limit:,}."),
        (busiest, CPU_SHARE, f"During drift it needs {busiest:.0%} of the CPU, and may have {CPU_SHARE:.0%}."),
        (use.days or 0, days, f"The battery lasts {days:,.3g} days, not {use.days or 0:,g}."),
    )
    problems = tuple(problem for needed, limit, problem in rules if needed > limit)
    loads = np.minimum([ram / ram_limit, busy / CPU_SHARE, (use.days or USUAL_DAYS) / days], 1)
    accuracy, accuracy_source = _accuracy(model, use)
    link = board.baud / _BITS_A_BYTE
    sample = _SAMPLE_TEXT + _base64(2 * model.features.count)
    mean, p95, drifted = (costs.instructions(model, case) for case in CASES)
    return Budget(
        board=board.name,
        fits=not problems,
        problems=problems,
        flash_bytes=flash,
        flash_limit=board.flash,
        code_bytes=costs.code_bytes,
        model_flash_bytes=blob,
        ram_bytes=ram,
        ram_limit=ram_limit,
        model_ram_bytes=model.ram,
        concepts_that_fit=_concepts_that_fit(model, slot - blob, ram_limit - ram),
        instructions=mean,
        instructions_p95=p95,
        instructions_drifted=drifted,
        latency_ms=1e3 * latency.mean,
        latency_p95_ms=1e3 * latency.p95,
        latency_drifted_ms=1e3 * latency.drifted,
        measured_windows=latency.windows,
        period_ms=1e3 * period,
        cpu_share=busy,
        cpu_share_drifted=busiest,
        link_share=_HEARTBEAT_TEXT / link,
        link_share_drifted=(_HEARTBEAT_TEXT + sample / period) / link,
        update_seconds=math.ceil(blob / protocol.CHUNK) * (_PUT_TEXT + _base64(protocol.CHUNK)) / link,
        energy_uj=1e3 * board.volts * board.active_ma * latency.mean,
        power_mw=board.volts * current,
        battery_days=days,
        battery_days_awake=use.battery_mah / board.active_ma / 24,
        res=float(np.dot(_RES_WEIGHTS, 1 - loads)),
        iaa=float(accuracy * (1 - _IAA_PENALTY * loads[:2].mean())),
        sources={
            "memory": f"exact, for the core as built by {costs.compiler}; your board's own libraries come on top",
            "instructions": f"estimated, from counts on an emulated {board.cpu}",
            "latency": latency.source,
            "period": f"{time_words(period)}, {period_source}",
            "link": f"estimated, from the protocol's lines at {board.baud:,.0f} baud",
            "energy": f"estimated, from {board.active_ma:g} mA awake and {board.sleep_ma:g} mA asleep at "
            f"{board.volts:g} V: {board.source}",
            "accuracy": accuracy_source,
        },
    )


def ranked(budgets: Iterable[Budget]) -> list[Budget]:
    """Those that fit come first, and then the higher RES."""
    return sorted(budgets, key=lambda budget: (not budget.fits, -budget.res))
