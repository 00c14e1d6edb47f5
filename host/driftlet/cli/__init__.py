"""The `driftlet` command."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from driftlet.cli import commands
from driftlet.errors import DriftletError

_GROUPS = {
    "Start here, in this order": ["demo", "record", "train", "flash", "agent"],
    "With a device": ["monitor", "label", "devices", "versions", "push", "pull", "rollback", "micropython"],
    "With files": ["inspect", "replay", "export", "import"],
}


class Commands(click.Group):
    """Finds the commands in `commands/`, and turns expected failures into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                return importlib.import_module(f"{commands.__name__}.{module.name}").command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        grouped = {name for group in _GROUPS.values() for name in group}
        for title, group in (*_GROUPS.items(), ("Going further", [name for name in names if name not in grouped])):
            found = ((name, self.get_command(ctx, name)) for name in group)
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), each.get_short_help_str(80)) for name, each in found if each])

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
    # On Windows a pipe or a file takes one code page, and a name may not fit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
