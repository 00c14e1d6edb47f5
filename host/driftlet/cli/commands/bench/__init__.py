"""`driftlet bench`. Each module here is a subcommand, with a module-level `command`."""

import importlib
import pkgutil

import click

_DEFAULT = "detectors"


class _Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{__name__}.{cmd_name}").command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.list_commands(ctx), *ctx.help_option_names):
            args = [_DEFAULT, *args]
        return super().parse_args(ctx, args)


@click.group("bench", cls=_Benchmarks, subcommand_metavar="[COMMAND] DATA...")
def command() -> None:
    """Compare driftlet with other methods, on your own recordings.

    With no command, `driftlet bench DATA` runs `detectors`; `driftlet bench detectors --help` lists its options.
    """
