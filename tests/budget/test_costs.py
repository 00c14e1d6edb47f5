"""The budget against the emulators, on trained models. The prices were fitted to others, of random shapes."""

import sys

import numpy as np
import pytest

import driftlet
from driftlet.budget.boards import BOARDS
from driftlet.budget.costs import cpus
from driftlet.budget.estimate import budget_of
from driftlet.data import simulate
from driftlet.model import Recipe
from driftlet.model.features import fit_features
from driftlet.train.first import train_first
from support.cpus import ROOT
from support.steps import BUDGET_CPUS, build_steps, count_steps

STALE = "the core or the compiler has changed; run `make costs`, or for sizes alone `make costs-sizes`"


def signal_job(recipe, bands=None, means=False, **shape):
    recording = simulate.condition(10, 450, **shape)
    model = train_first(recording, recipe, features=fit_features(recording, bands=bands, means=means)).model
    return model, recording.load().windows[-64:], simulate.condition(45, 20, 1, **shape).load().windows


def table_job():
    random = np.random.default_rng(0)
    classes = np.arange(400) % 4
    rows = random.normal(size=(400, 37)) + 3 * random.normal(size=(4, 37))[classes]
    rows[:, ::2] = np.exp(rows[:, ::2])
    rows = rows.astype(np.float32)
    return driftlet.fit(rows, classes, recipe=Recipe(hidden=(50,), steps=60)), rows[-64:], rows[:20] * 30


@pytest.fixture(scope="module")
def jobs(rig_model, two_concept_model):
    slow, fast, unknown = (simulate.condition(speed, 64, 5).load().windows for speed in (10, 30, 90))
    return [
        (rig_model, slow, unknown),
        (two_concept_model, fast, unknown),
        signal_job(Recipe(hidden=(72, 20), steps=60), window=200, channels=3, means=True),
        signal_job(Recipe(latent=4, head=(), rank=4, joint=True, steps=100), window=1500, bands=21),
        table_job(),
    ]


@pytest.fixture(scope="module", params=BUDGET_CPUS)
def name(request):
    if missing := BUDGET_CPUS[request.param].missing():
        pytest.skip(f"needs {', '.join(missing)}")
    return request.param


def test_instructions_are_within_a_tenth_and_ram_is_exact(name, jobs, tmp_path):
    cpu, board = BUDGET_CPUS[name], next(board for board in BOARDS.values() if board.cpu == name)
    counts = count_steps(cpu, build_steps(cpu, tmp_path), jobs)
    for (model, _, _), count in zip(jobs, counts, strict=True):
        budget = budget_of(model, board)
        estimate = {"mean": budget.instructions, "p95": budget.instructions_p95, "drifted": budget.instructions_drifted}
        assert estimate == pytest.approx(count.instructions, rel=0.1), STALE
        assert budget.ram_bytes == count.ram_bytes + count.state_bytes + cpus()[name].stack_bytes, STALE


def test_code_and_stack_are_exact(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(ROOT / "tools")])
    from bench_firmware import footprint

    cpu, costs = BUDGET_CPUS[name], cpus()[name]
    library = footprint.link_library(tmp_path / "library.elf", cpu=cpu)
    sizes = footprint.flash_bytes(library, cpu), footprint.stack_bytes(library, cpu)
    assert (costs.code_bytes, costs.stack_bytes) == sizes, STALE
