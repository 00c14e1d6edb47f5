from pathlib import Path

import click


@click.command("export")
@click.argument("model", type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="The folder to write into.")
def command(model: Path, output: Path) -> None:
    """Write a model as a C header and a .tflite."""
    from driftlet.export import export_model
    from driftlet.model import Model

    for path in export_model(Model.load(model), output):
        click.echo(f"Wrote {path} ({path.stat().st_size:,} B)")
