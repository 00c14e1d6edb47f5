"""What the commands that compare methods share."""

from collections.abc import Sequence
from pathlib import Path

import click

from driftlet.cli.output import plain

_PICTURES = (".png", ".svg", ".pdf")


def _picture(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"{path} does not end in {', '.join(_PICTURES)}.")
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_picture,
    metavar="FILE.png",
    help="Also draw the results, as PNG, SVG or PDF.",
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N")


def echo_table(headings: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> None:
    """The first `names` columns are set to the left, and the figures to the right."""
    lines = [[plain(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo()
    for line in lines:
        cells = (f"{cell:{'<' if at < names else '>'}{widths[at]}}" for at, cell in enumerate(line))
        click.echo("  " + "  ".join(cells).rstrip())
    click.echo()
