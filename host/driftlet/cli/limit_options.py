"""The options that make `train` search for a model that fits, and what it then prints."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.output import echo_notes, echo_table

if TYPE_CHECKING:
    from driftlet.train.search import Search

BOARD_HELP = "nano33ble, esp32, esp32c3, esp32s3, rp2040, or a .toml file."
_OPTIONS = (
    click.option("--board", metavar="BOARD", help=f"Search for the best model that fits it: {BOARD_HELP}"),
    click.option("--max-flash", metavar="SIZE", help="Search for the best model of at most this size, such as 6KB."),
    click.option("--max-ram", metavar="SIZE", help="The same, for the model's RAM."),
    click.option("--max-networks", metavar="SIZE", help="The same, for its encoder and head alone."),
    click.option("--max-latency", metavar="SPAN", help="The same, for a window's time on the board, such as 0.3ms."),
)


def limit_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command one argument, `limits`, which is None if no limit was named."""

    @functools.wraps(function)
    def gather(*arguments: Any, **values: Any) -> Any:
        from driftlet.budget.limits import Limits

        names = ("board", "max_flash", "max_ram", "max_networks", "max_latency")
        return function(*arguments, limits=Limits.from_words(*(values.pop(name) for name in names)), **values)

    for option in reversed(_OPTIONS):
        option(gather)
    return gather


def echo_search(search: Search) -> None:
    from driftlet.train.front import comparison_table, comparison_words, front_table, front_words, losses

    click.echo(f"\n{front_words(search)}")
    echo_table(*front_table(search))
    click.echo(comparison_words(search))
    if table := comparison_table(search):
        echo_table(*table)
    echo_notes(losses(search), "Warning: ")
