"""What the commands that use a broker share."""

from pathlib import Path

import click

from driftlet.cli.options import Handler

_FILE = click.Path(dir_okay=False, exists=True, path_type=Path)

secret_option = click.option(
    "--secret",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="DRIFTLET_SECRET_FILE",
    help="The file of the fleet's secret.  [default: in your settings]",
)


def broker_options(function: Handler) -> Handler:
    """Gives a command `broker`, `broker_ca`, `broker_cert` and `secret`."""
    words = "mqtt[s]://[USER@]HOST[:PORT][/PREFIX]. The password is $DRIFTLET_BROKER_PASSWORD."
    broker = click.option("--broker", metavar="URL", help=words)
    ca = click.option("--broker-ca", type=_FILE, help="Who signed the broker's certificate.  [default: the system's]")
    certificate = click.option("--broker-cert", type=_FILE, help="This client's certificate and key, in one PEM file.")
    return broker(ca(certificate(secret_option(function))))
