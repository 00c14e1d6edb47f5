"""Prints a table for each part. With no part named it runs all, and fails if a command was not timed."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

import click

from bench_host.timing import Bench
from driftlet.cli import main

PARTS = ("training", "files", "devices", "service")
"""Each is a module with a `run(bench)`."""


def table(usual: Bench, large: Bench) -> str:
    lines = ["| | usual size | CPU | at ten times | peak memory, there |", "| --- | --- | --- | --- | --- |"]
    for title, cost in usual.costs.items():
        more = large.costs.get(title)
        peak = (more or cost).megabytes
        larger, memory = _time(more.seconds) if more else "", f"{peak:.0f} MB" if peak else ""
        lines.append(f"| `{title}` | {cost.size} | {_time(cost.seconds)} | {larger} | {memory} |")
    return "\n".join(lines)


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"


def measure(part: str, scale: int) -> Bench:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), scale)
        importlib.import_module(f"bench_host.{part}").run(bench)
    return bench


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen = parser.parse_args().parts
    untimed = set(main.list_commands(click.Context(main)))
    for part in chosen or PARTS:
        usual, large = measure(part, 1), measure(part, 10)
        print(f"\n{part}\n\n{table(usual, large)}", flush=True)
        untimed -= {title.split()[0].rstrip(",") for title in usual.costs}
    if untimed and not chosen:
        sys.exit(f"Not timed: {', '.join(sorted(untimed))}")
