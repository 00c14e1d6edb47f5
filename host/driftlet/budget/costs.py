"""What the core costs on each CPU. `make costs` writes costs.json, from the cross-compilers and the emulators."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from driftlet.budget.work import Case, price, work_of
from driftlet.model import Model

FILE = Path(__file__).with_name("costs.json")


@dataclass(frozen=True)
class Costs:
    compiler: str
    code_bytes: int
    """Everything that driftlet.h offers, with its tables and what it needs of the C library."""
    state_bytes: int
    """A `driftlet_t`."""
    stack_bytes: int
    """Of the deepest chain of calls."""
    prices: dict[Case, dict[str, float]]
    """Instructions for each kind of work."""

    def instructions(self, model: Model, case: Case) -> int:
        return round(price(work_of(model, case), self.prices[case]))


@cache
def cpus() -> dict[str, Costs]:
    return {name: Costs(**costs) for name, costs in json.loads(FILE.read_text()).items()}
