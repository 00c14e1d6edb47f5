"""The `driftlet` command."""

import importlib
import pkgutil
from typing import Any

import click

from driftlet.cli import commands
from driftlet.errors import DriftletError


class Commands(click.Group):
    """Finds the commands in `commands/`, and turns expected failures into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                return importlib.import_module(f"{commands.__name__}.{module.name}").command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DriftletError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="driftlet")
def main() -> None:
    """Notice on a microcontroller, without labels, that its model has gone stale, and get it a better one."""
