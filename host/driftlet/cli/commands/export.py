from pathlib import Path
from typing import Any

import click

from driftlet.cli.output import json_result


@click.command("export")
@click.argument("model", type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="The folder to write into.")
@json_result
def command(model: Path, output: Path) -> dict[str, Any]:
    """Write a model as a C header and a .tflite."""
    from driftlet.export import export_model
    from driftlet.model import Model

    paths = list(export_model(Model.load(model), output))
    for path in paths:
        click.echo(f"Wrote {path} ({path.stat().st_size:,} B)")
    return {"files": list(map(str, paths))}
