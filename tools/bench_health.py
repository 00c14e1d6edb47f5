"""Alerts on labelled series and on a simulated fleet, and the time of a large check, for docs/figures.md."""

import json
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import click
import pandas as pd

from driftlet.agent.health import Profiles, check_device
from driftlet.agent.store import Store
from driftlet.health import Settings, check, read_history
from driftlet.health.settings import METHODS
from support.seasons import START, Fleet


def labelled(folder: Path) -> None:
    """An alert hits a window if its first period overlaps it."""
    for file, spans in json.loads((folder / "windows.json").read_text()).items():
        windows = [(pd.Timestamp(start), pd.Timestamp(end)) for start, end in spans]
        for every, method in [*(("1d", method) for method in METHODS), ("1h", "median")]:
            findings = check(read_history(folder / file, every)[0], Settings(method))
            length, hits, false = pd.Timedelta(seconds=findings.history.length), set[int](), set()
            for alert in findings.alerts:
                found = {at for at, (start, end) in enumerate(windows) if start - length < alert.time <= end}
                hits |= found
                false |= set() if found else {alert.time.date()}
            click.echo(f"{file} {every} {method}: {len(hits)} of {len(windows)} windows, {len(false)} days outside")


def fleet(folder: Path, devices: int = 10) -> None:
    with Store(folder / "fleet.db", create=True) as store:
        machines = Fleet(store, devices)
        machines.run(60)
        click.echo(f"simulated fleet of {devices}: {len(machines.told)} alerts in 60 days")
        machines.run(40, lambda number, day: 0.05 * (day - 60) * (number == 0))
        for number, day, entry in machines.told:
            click.echo(f"  device {number}, {day - 60} days after device 0 began to lose 0.05 dB a day: {entry.text}")


def year(folder: Path, devices: int = 100) -> None:
    """One simulated device's year, stored under each name."""
    with Store(folder / "year.db", create=True) as store:
        machines, profiles = Fleet(store, 1), Profiles(store)
        machines.run(365, check=False)
        first, end = next(iter(machines.members)), machines.now
        days, latest = profiles.days(first), profiles.latest(first)
        assert latest
        with store.transaction():
            for name in map(str, range(1, devices)):
                store.devices.claim(name, "agent", 1)
                for day, profile in days.items():
                    machines.now = (START + timedelta((day - START.date()).days + 0.5)).timestamp()
                    profiles.add(name, profile, machines.now, latest.tally, latest.scale)
        machines.now, start = end, time.process_time()
        checked = sum(found.checked for each in store.devices.all() if (found := check_device(store, each.id)))
        click.echo(
            f"a year of {devices} devices: {checked:,} days checked in {time.process_time() - start:.1f} s of CPU"
        )


@click.command()
@click.argument("data", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path | None) -> None:
    """DATA holds nab/windows.json, and the series that it names."""
    if data:
        labelled(data / "nab")
    with tempfile.TemporaryDirectory() as folder:
        fleet(Path(folder))
        year(Path(folder))


if __name__ == "__main__":
    main()
