from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftlet.cli.limit_options import BOARD_HELP
from driftlet.cli.output import echo_json, echo_table, json_option, plain
from driftlet.cli.ports import PORT_HELP, baud_option

if TYPE_CHECKING:
    from driftlet.budget.estimate import Budget, Use

_AMOUNT = click.FloatRange(1e-3, 1e9)


def _echo_budget(budget: Budget, use: Use) -> None:
    from driftlet.budget.quantities import time_words

    mean, p95, drifted = (
        time_words(ms / 1e3) for ms in (budget.latency_ms, budget.latency_p95_ms, budget.latency_drifted_ms)
    )
    click.echo(
        f"It {'fits' if budget.fits else 'does not fit'} {plain(budget.board)}. {' '.join(budget.problems)}".strip()
    )
    lines = {
        "flash": f"{budget.flash_bytes:,} B of {budget.flash_limit:,}: {budget.code_bytes:,} of code, "
        f"{budget.model_flash_bytes:,} of model",
        "RAM": f"{budget.ram_bytes:,} B of {budget.ram_limit:,} allowed: {budget.model_ram_bytes:,} for the model, "
        "the rest for the link and the stack",
        "concepts": f"room for about {budget.concepts_that_fit:,}",
        "instructions": f"about {budget.instructions:,} a window",
        "latency": f"{'' if budget.measured_windows else 'about '}{mean}; p95 {p95}; {drifted} during drift",
        "CPU": f"{budget.cpu_share:.2%}; {budget.cpu_share_drifted:.2%} during drift",
        "link": f"{budget.link_share:.1%}; {budget.link_share_drifted:.0%} while it sends samples"
        + ", so it skips some" * (budget.link_share_drifted > 1)
        + f"; {budget.update_seconds:.1f} s for a whole model",
        "energy": f"about {budget.energy_uj:,.1f} uJ a window, {budget.power_mw:,.2f} mW",
        "battery": f"about {budget.battery_days:,.1f} days on {use.battery_mah:,g} mAh if it sleeps between windows, "
        f"{budget.battery_days_awake:,.1f} if not",
        "scores": f"RES {budget.res:.3f}, IAA {budget.iaa:.3f}",
    }
    for title, rows in (("", lines), ("\nWhere the figures come from:", budget.sources)):
        click.echo("\n".join([title, *(f"  {name:13} {plain(text)}" for name, text in rows.items())]))
    if not budget.fits:
        click.echo("\nFor a smaller model, train with --board, --max-flash, --max-ram or --max-latency.")


def _echo_ranking(budgets: list[Budget]) -> None:
    from driftlet.budget.quantities import time_words

    echo_table(
        ("board", "fits", "flash", "RAM", "latency", "CPU", "battery days", "RES", "IAA"),
        [
            (
                *(own.board, "yes" if own.fits else "no", f"{own.flash_bytes:,}", f"{own.ram_bytes:,}"),
                *(time_words(own.latency_ms / 1e3), f"{own.cpu_share:.2%}", f"{own.battery_days:,.1f}"),
                *(f"{own.res:.3f}", f"{own.iaa:.3f}"),
            )
            for own in budgets
        ],
    )


@click.command("budget")
@click.argument("model_path", metavar="MODEL", type=Path)
@click.option("--board", "board_name", metavar="BOARD", help=f"{BOARD_HELP}  [default: the one that ranks first]")
@click.option("--every", metavar="SPAN", help="From one window to the next, such as 10s.  [default: the model's rate]")
@click.option("--battery", type=_AMOUNT, default=1000, show_default=True, metavar="MAH", help="The battery's charge.")
@click.option("--days", type=_AMOUNT, metavar="N", help="How long the battery must last.")
@click.option("--accuracy", type=click.FloatRange(0, 1), metavar="SHARE", help="On your own test, for the IAA score.")
@click.option("--port", metavar="URL", help=f"{PORT_HELP} Measure latency on it; it must run MODEL.")
@baud_option
@click.option(
    "--seconds", type=_AMOUNT, default=10, show_default=True, metavar="N", help="Measure for at most so long."
)
@json_option
def command(
    model_path: Path,
    board_name: str | None,
    every: str | None,
    battery: float,
    days: float | None,
    accuracy: float | None,
    port: str | None,
    baud: int,
    seconds: float,
    as_json: bool,
) -> None:
    """Tell whether a model fits a board, and what it costs there."""
    from dataclasses import asdict

    from driftlet.budget.boards import BOARDS, find_board
    from driftlet.budget.estimate import Use, budget_of, ranked
    from driftlet.budget.latency import measure_latency
    from driftlet.budget.quantities import parse_seconds
    from driftlet.device import Device
    from driftlet.model import Model

    board = None if board_name is None else find_board(board_name)
    model, measured = Model.load(model_path), None
    use = Use(None if every is None else parse_seconds(every), battery, days, accuracy)
    if port:
        if not board:
            raise click.UsageError("--port needs --board, to say what is there.")
        with Device.open(port, baud) as device:
            measured = measure_latency(device, model, board, seconds)
    asked = [budget_of(model, board, use, measured)] if board else []
    ranking = ranked(asked + [budget_of(model, other, use) for other in BOARDS.values() if other is not board])
    budget = (asked or ranking)[0]
    if as_json:
        echo_json({**asdict(budget), "ranking": [asdict(own) for own in ranking]})
    else:
        _echo_budget(budget, use)
        _echo_ranking(ranking)
