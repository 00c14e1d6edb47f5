"""Prints the table, writes build/bench/firmware.json, and fails on a figure that is too high."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from bench_firmware import cycles, workloads
from bench_firmware.measure import BUILD, device_path, measure, run_device
from driftlet.errors import DriftletError
from support.cpus import CPUS

BASELINE = Path(__file__).with_name("baseline.json")
HEADLINE = "cortex-m4 -Os"
"""As Arduino and PlatformIO build it."""
BUILDS = (HEADLINE, "cortex-m4 -O3", "xtensa -Os", "rv32 -Os", "cortex-m4 -Os -DDRIFTLET_PROFILES=0")
TARGETS = {
    "dense.S": 1400,
    "dense.M": 3400,
    "dense.L": 12_500,
    "step": 20_000,
    "step_drifted": 20_000,
    "code_bytes": 20_000,
    "ram_bytes": 6000,
}
ADVICE = "If that is meant, or the compiler has changed, run `make bench-firmware-baseline`."
STALE = 0.05
"""A step of the kept model and of a newly trained one may differ by this share."""

Figures = dict[str, dict[str, int]]


def _nested(figures: dict[str, int]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, value in figures.items():
        *branches, leaf = name.split(".")
        node = tree
        for branch in branches:
            node = node.setdefault(branch, {})
        node[leaf] = value
    return tree


def _print_table(figures: Figures) -> None:
    columns = (Column(title, justify="right") for title in ("target", "cycles", *BUILDS))
    table = Table("instructions, or bytes", *columns, box=box.MARKDOWN)
    for name in figures[HEADLINE]:
        if not name.startswith("cycles."):
            row = (TARGETS.get(name), figures[HEADLINE].get(f"cycles.{name}"), *(figures[b].get(name) for b in BUILDS))
            table.add_row(name, *("" if value is None else f"{value:,}" for value in row))
    Console(width=160).print(table)


def _print_profile() -> None:
    spans = cycles.trace(device_path(*HEADLINE.split()), BUILD / "usual.stream")[1:]
    for function, count in sum((span.instructions for span in spans), Counter[str]()).most_common():
        click.echo(f"{count / len(spans):8,.0f}  {function}")


def complaints(figures: Figures, baseline: Figures) -> list[str]:
    """One line for each figure that misses its target, or is worse than in the baseline."""
    found = [
        f"{HEADLINE}: {name} is {figures[HEADLINE][name]:,}, over its target of {target:,}"
        for name, target in TARGETS.items()
        if figures[HEADLINE][name] > target
    ]
    for build, old in baseline.items():
        found += [
            f"{build}: {name} went from {value:,} to {figures[build][name]:,}"
            for name, value in old.items()
            if figures[build][name] > value
        ]
    return found


def _staleness(step: int) -> list[str]:
    cpu, flag = HEADLINE.split()
    blob = workloads.train_default().blob()
    fresh = run_device(CPUS[cpu], device_path(cpu, flag), "fresh", blob, workloads.quiet_stream()).instructions.mean()
    return [f"a newly trained model's step is {fresh:,.0f}, not {step:,}"] if abs(fresh / step - 1) > STALE else []


@click.command()
@click.option("--accept", is_flag=True, help="Train the kept models again, and make these figures the baseline.")
@click.option("--profile", is_flag=True, help="List the instructions of a step by function.")
def main(accept: bool, profile: bool) -> None:
    if missing := [program for cpu in CPUS.values() for program in cpu.missing()]:
        raise click.ClickException(f"Install {', '.join(missing)}.")
    if accept:
        workloads.retrain_blobs()
    figures = {}
    for build in BUILDS:
        cpu, flag = build.split(maxsplit=1)
        try:
            figures[build] = measure(cpu, flag, with_cycles=build == HEADLINE)
        except DriftletError as error:
            raise click.ClickException(f"The core refuses the kept models. {ADVICE}") from error
    others = {build: _nested(figures[build]) for build in BUILDS[1:]}
    (BUILD / "firmware.json").write_text(json.dumps(_nested(figures[HEADLINE]) | others, indent=2) + "\n")
    _print_table(figures)
    if profile:
        _print_profile()
    if accept:
        BASELINE.write_text(json.dumps(figures, indent=2) + "\n")
    found = complaints(figures, json.loads(BASELINE.read_text()))
    if not accept:
        found += _staleness(figures[HEADLINE]["step"])
    if found:
        raise click.ClickException("\n".join([*found, ADVICE]))


if __name__ == "__main__":
    main()
