"""The option of every command that can write a report."""

from pathlib import Path

import click


def _checked(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """Refuses before the work starts. The suffix keeps a slip from writing over a recording."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} does not end in .html.")
    return path


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_checked,
    metavar="FILE.html",
    help="Also write one self-contained page, with plots.",
)
