import json
import subprocess
from collections.abc import Sequence
from dataclasses import asdict

import click
import numpy as np
from bench_firmware import footprint
from scipy.optimize import nnls

from driftlet.budget.costs import FILE, Costs, cpus
from driftlet.budget.work import CASES, Case, Work, price, work_of
from fit_costs.shapes import random_job
from support.cpus import ROOT
from support.steps import BUDGET_CPUS, Counts, build_steps, count_steps

BUILD = ROOT / "build/costs"
FITTED, UNSEEN = 210, 45


def _prices(works: Sequence[Work], counts: Sequence[float], kinds: Sequence[str]) -> dict[str, float]:
    """None below zero, and with the least error as a share of each count."""
    amounts = np.array([[work.get(kind, 0) for kind in kinds] for work in works]) / np.array(counts)[:, None]
    scale = np.linalg.norm(amounts, axis=0)
    prices = nnls(amounts / scale, np.ones(len(counts)), maxiter=10_000)[0] / scale
    return {kind: float(f"{price:.4g}") for kind, price in zip(kinds, prices, strict=True)}


def _fit(name: str, works: dict[Case, list[Work]], counts: Sequence[Counts]) -> dict[Case, dict[str, float]]:
    kinds, prices = sorted({kind for work in works["mean"] for kind in work}), {}
    for case in CASES:
        shown = {at: count.instructions[case] for at, count in enumerate(counts) if case in count.instructions}
        fitted = [at for at in shown if at < FITTED]
        prices[case] = own = _prices([works[case][at] for at in fitted], [shown[at] for at in fitted], kinds)
        errors = [abs(price(works[case][at], own) / shown[at] - 1) for at in shown if at >= FITTED]
        click.echo(
            f"{name:14} {case:8} fitted to {len(fitted)} shapes; on {len(errors)} others, "
            f"off by {np.mean(errors):.1%} on average and {max(errors):.1%} at most"
        )
    return prices


@click.command()
@click.option("--sizes", is_flag=True, help="Measure only code, state and stack, and keep the prices.")
def main(sizes: bool) -> None:
    if missing := [program for cpu in BUDGET_CPUS.values() for program in cpu.missing()]:
        raise click.ClickException(f"Install {', '.join(missing)}.")
    jobs = [random_job(seed) for seed in range(1 if sizes else FITTED + UNSEEN)]
    works = {case: [work_of(model, case) for model, _, _ in jobs] for case in CASES}
    found = {}
    for name, cpu in BUDGET_CPUS.items():
        counts = count_steps(cpu, build_steps(cpu, BUILD / name), jobs)
        prices = cpus()[name].prices if sizes else _fit(name, works, counts)
        version = subprocess.check_output([f"{cpu.prefix}gcc", "-dumpfullversion"], text=True).strip()
        library = footprint.link_library(BUILD / name / "library.elf", cpu=cpu)
        code, stack = footprint.flash_bytes(library, cpu), footprint.stack_bytes(library, cpu)
        found[name] = asdict(Costs(f"{cpu.prefix}gcc {version} -Os", code, counts[0].state_bytes, stack, prices))
    FILE.write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    main()
