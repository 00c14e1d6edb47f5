"""`driftlet health`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftlet.cli.data_options import table_options
from driftlet.cli.options import report_option
from driftlet.cli.output import echo_json, echo_notes, json_option, plain
from driftlet.cli.store_options import device_option, store_option
from driftlet.errors import DriftletError

if TYPE_CHECKING:
    from driftlet.health import Findings, Settings


@click.command()
@click.argument("source", metavar="TABLE|MODEL", type=click.Path(path_type=Path))
@click.option(
    "--every", default="1d", show_default=True, metavar="SPAN", help="The length of a period: 6h, 1d, 1w or 1mo."
)
@click.option(
    "--method",
    type=click.Choice(["median", "std", "sarima", "sarima-std"]),
    default="median",
    show_default=True,
    help="How the band of usual values is drawn.",
)
@click.option(
    "--distance",
    type=click.Choice(["hellinger", "ks", "kl"]),
    default="hellinger",
    show_default=True,
    help="How a period is held against its baseline.",
)
@click.option(
    "--baseline",
    default="28d",
    show_default=True,
    metavar="WHAT",
    help="A trailing 7d, 14d, 21d or 28d; a span such as 2024-01-01..2024-01-31; a table; or, for a model, training.",
)
@click.option("--sigmas", type=float, metavar="N", help="The half-width of the bands.  [default: learned]")
@click.option("--season", type=int, metavar="N", help="In periods; 1 for none.  [default: found]")
@click.option("--by", metavar="NAME", help="Check each value of this column, such as each device, by itself.")
@click.option("--time-zone", metavar="NAME", help="Whose midnight ends a day, such as Europe/Berlin.")
@click.option("--until", metavar="TIME", help="Expect rows until then, or until now.  [default: the last row]")
@device_option
@store_option
@report_option
@json_option
@table_options
def command(
    source: Path,
    every: str,
    baseline: str,
    device: str | None,
    place: str | None,
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
    **choices: Any,
) -> None:
    """Find slow, seasonal or rare trouble in a dated table, or in devices' profiles."""
    from driftlet.health import Settings, check, read_history
    from driftlet.health.profiles import is_span

    cutting = {name: value for name in ("by", "time_zone", "until") if (value := choices.pop(name))}
    settings, reference = Settings(**choices).with_baseline(baseline)
    if source.is_dir():
        if cutting:
            raise DriftletError(f"--{next(iter(cutting)).replace('_', '-')} is for a table, and {source} is a folder.")
        results = _check_devices(place or source, device, every, settings, reference)
    else:
        if device or reference == "training":
            raise DriftletError(f"{source} is no model folder; for a table, give --by COLUMN or --baseline FILE.")
        span = reference if reference and is_span(reference) else None
        histories = read_history(source, every, reference=None if span else reference, **cutting, **reading)
        results = [check(history.against_span(span) if span else history, settings) for history in histories]
    if report:
        from driftlet.report.health import health_page

        health_page(f"Health of {source.name}", results).save(report)
    _print(results, as_json, named=source.is_dir() or results[0].history.name != str(source))


def _check_devices(
    place: str | Path, device: str | None, every: str, settings: Settings, reference: str | None
) -> list[Findings]:
    from driftlet.agent.health import check_device
    from driftlet.agent.store import Store
    from driftlet.health.periods import parse_length

    with Store(place) as store:
        records = [store.devices.find(device)] if device else store.devices.all()
        results = {
            each.name: check_device(store, each.id, settings, reference, parse_length(every)) for each in records
        }
    if not any(results.values()):
        raise DriftletError("No profile has been stored yet; leave `driftlet agent` running with the device.")
    echo_notes((f"{name} has sent no profile." for name, findings in results.items() if not findings), "note: ")
    return [findings for findings in results.values() if findings]


def _print(results: list[Findings], as_json: bool, named: bool) -> None:
    from driftlet.data.plurals import counted, listing

    alerts = sorted(((a, each.history) for each in results for a in each.alerts), key=lambda pair: pair[0].time)
    whose: dict[str, list[str]] = {}
    for each in results:
        for note in each.notes:
            whose.setdefault(note, []).append(each.history.name)
    notes = [note if len(names) == len(results) else f"{listing(names, 3)}: {note}" for note, names in whose.items()]
    echo_notes(notes, "note: ")
    summary = {
        "verdict": min((each.verdict for each in results), key=("alerts", "unchecked", "fine").index),
        "periods": sum(len(each.history.rows) for each in results),
        "checked": sum(each.checked for each in results),
    }
    if as_json:
        records = [alert.to_json() | ({"device": history.name} if named else {}) for alert, history in alerts]
        echo_json({"alerts": records, **summary, "notes": notes})
        return
    for alert, history in alerts:
        count = round((alert.until - alert.time).total_seconds() / history.length)
        text = f"{history.name + ': ' if named else ''}{alert.text}"
        lasting = f" (for {count:,} periods)" if count > 1 and alert.monitor != "silent" else ""
        click.echo(
            f"{history.spell(alert.time)}  {click.style(f'{alert.monitor:12}', fg='red')} {plain(text)}{lasting}"
        )
    total = f"{summary['checked']:,} of {summary['periods']:,} periods were checked"
    click.echo(f"{counted(len(alerts), 'alert')}; {total}." if alerts or summary["checked"] else "Nothing was checked.")
