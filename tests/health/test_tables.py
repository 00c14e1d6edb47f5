"""`driftlet health` on simulated tables."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from driftlet.health import Settings, band_of


def meter(days=70, seed=0, start="2024-01-01", zone=None):
    """Hourly, with a daily and a weekly cycle."""
    random, times = np.random.default_rng(seed), pd.date_range(start, periods=24 * days, freq="h", tz=zone)
    load = 50 + 10 * np.sin(2 * np.pi * times.hour / 24) - 20 * (times.day_of_week > 4) + random.normal(size=len(times))
    return pd.DataFrame({"time": times, "load": load.round(2), "state": random.choice(["on", "idle"], len(times))})


def on(frame, day):
    return frame.time.dt.strftime("%Y-%m-%d") == day


@pytest.fixture
def health(cli, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        result = cli("health", tmp_path / "table.csv", "--json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout, parse_constant=pytest.fail)

    return run


def found(result):
    return {(alert["time"][:10], alert["monitor"], alert["column"]) for alert in result["alerts"]}


@pytest.mark.parametrize("every", ["1d", "6h", "1w", "1mo"])
def test_cycles_alone_are_fine(health, every):
    result = health(meter(366 if every == "1mo" else 70), "--every", every)
    assert (result["alerts"], result["verdict"]) == ([], "fine")


@pytest.mark.parametrize("options", [[], ["--season", 7], ["--method", "sarima"], ["--method", "sarima-std"]], ids=str)
def test_a_thursday_that_looks_like_a_sunday(health, options):
    if "--method" in options:
        pytest.importorskip("statsmodels")
    frame = meter().drop(columns="state")
    frame.loc[on(frame, "2024-03-07"), "load"] -= 20
    alerts = found(health(frame, *options))
    assert ("2024-03-07", "mean", "load") in alerts
    assert len({day for day, *_ in alerts}) <= (2 if "--method" in options else 1)


def test_the_standard_deviation_knows_no_season_and_takes_a_fixed_width(health):
    frame = meter()
    frame.loc[on(frame, "2024-03-07"), "load"] -= 20
    assert ("2024-03-07", "mean", "load") not in found(health(frame, "--method", "std"))
    assert ("2024-03-07", "mean", "load") in found(health(frame, "--method", "std", "--sigmas", 1, "--baseline", "7d"))


def test_the_capped_band_recovers_from_an_incident():
    pytest.importorskip("statsmodels")
    values = np.tile([5.0, 5, 5, 5, 5, 1, 1], 14) + np.random.default_rng(0).normal(0, 0.1, 98)
    values[60] = 40
    plain, capped = (band_of(values, settings=Settings(method)).width for method in ("sarima", "sarima-std"))
    assert capped[50] == pytest.approx(plain[50], rel=0.3)
    assert capped[75] < plain[75] / 2


@pytest.mark.parametrize("distance", ["hellinger", "ks", "kl"])
def test_a_new_shape_with_the_same_mean_is_told_once(health, distance):
    times = pd.date_range("2024-01-01", periods=40 * 288, freq="5min")
    frame = pd.DataFrame({"time": times, "load": np.random.default_rng(0).normal(size=len(times))})
    frame.loc[on(frame, "2024-01-25"), "load"] *= 0.2
    result = health(frame, "--distance", distance)
    assert found(result) == {("2024-01-25", "distribution", "load")}
    assert result["alerts"][0]["until"] == "2024-01-26T00:00:00"


@pytest.mark.parametrize(
    ("column", "cells", "monitors"),
    [
        ("load", [np.nan], {"missing"}),
        ("load", ["error"], {"missing", "type"}),
        ("load", [50.5], {"unique"}),
        ("load", range(38, 62), {"type"}),
        ("load", [50.1] * 23 + [150.1], {"highest"}),
        ("state", ["on", "idle"] * 11 + ["on", "fault"], {"unseen", "unique"}),
        ("state", ["7"], {"type", "distribution"}),
        ("state", ["", "on"], {"missing"}),
    ],
)
def test_each_monitor(health, column, cells, monitors):
    frame = meter().astype({column: object})
    frame.loc[on(frame, "2024-02-28"), column] = np.resize(np.array(cells, object), 24)
    alerts = found(health(frame))
    assert {(day, name) for day, _, name in alerts} == {("2024-02-28", column)}
    assert monitors <= {monitor for _, monitor, _ in alerts}


def test_slow_change_is_caught(health):
    frame = meter(120)
    frame["load"] -= (np.arange(len(frame)) / 24 - 50).clip(0) * 0.02
    assert {(monitor, day > "2024-02-20") for day, monitor, _ in found(health(frame))} == {("creep", True)}


def test_a_meter_is_checked_by_its_rise(health):
    frame = meter(120).drop(columns="state")
    frame.loc[on(frame, "2024-02-28"), "load"] *= 1.5
    frame["load"] = (1e6 + frame.load.cumsum()).round(2)
    frame.loc[frame.time >= "2024-04-01 12:00", "load"] -= 1e6
    assert {day for day, *_ in found(health(frame))} == {"2024-02-28"}


def test_rare_events_are_usual_until_they_crowd(health):
    frame = meter(120).drop(columns="state").assign(load=np.random.default_rng(0).poisson(0.02, 24 * 120).clip(0, 1))
    frame.loc[on(frame, "2024-04-10") & (frame.time.dt.hour < 9), "load"] = 1
    assert {day for day, *_ in found(health(frame))} == {"2024-04-10"}


@pytest.mark.parametrize("step", ["MS", "7D", "4D"])
def test_rows_that_come_more_seldom_than_periods(health, step):
    frame = pd.DataFrame({"time": pd.date_range("2021-01-01", periods=30, freq=step), "load": 1.5})
    assert found(health(frame)) == set()
    assert {monitor for _, monitor, _ in found(health(frame.drop(20)))} == {"silent"}


def test_readings_that_share_one_column_are_checked_apart(health):
    frame = pd.concat([meter().assign(tag="heat"), meter().assign(tag="flow").eval("load = 99 * load")])
    frame.loc[on(frame, "2024-02-28") & (frame.tag == "heat"), "load"] += 9
    alerts = health(frame.drop(columns="state").rename(columns={"load": "value"}))["alerts"]
    assert {(alert["device"], alert["time"][:10]) for alert in alerts} == {("heat", "2024-02-28")}


def test_a_constant_column_is_fine_until_it_moves(health):
    frame = meter().assign(load=0.1)
    result = health(frame)
    assert not result["alerts"]
    assert "Always the same value: load" in str(result["notes"])
    frame.loc[on(frame, "2024-02-28"), "load"] = 0.2
    assert ("2024-02-28", "mean", "load") in found(health(frame))


@pytest.mark.parametrize("rows_a_day", [24, 1])
def test_an_empty_period_is_an_alert_unless_it_is_usual(health, rows_a_day):
    frame = meter()[:: 24 // rows_a_day].drop(columns="state")
    frame = frame[frame.time.dt.day_of_week < 5]
    assert "silent" not in str(found(health(frame)))
    assert ("2024-02-28", "silent", None) in found(health(frame[~on(frame, "2024-02-28")]))
    assert ("2024-03-11", "silent", None) in found(health(frame, "--until", "2024-03-14"))


def test_each_device_is_checked_by_itself_and_one_goes_silent(health):
    frame = pd.concat([meter(seed=1).assign(device="a"), meter(60, seed=2).assign(device="b")])
    alerts = health(frame, "--by", "device")["alerts"]
    assert [(a["device"], a["monitor"], a["time"][:10]) for a in alerts] == [("b", "silent", "2024-03-01")]


def test_the_order_of_rows_and_partial_ends_change_nothing(health):
    frame = meter()
    frame.loc[on(frame, "2024-02-28"), "load"] += 9
    assert found(health(frame[18:-18].sample(frac=1, random_state=0))) == found(health(frame)) != set()


def test_repeated_times_are_counted_and_told(health):
    frame = meter()
    result = health(pd.concat([frame, frame[on(frame, "2024-02-28")]]))
    assert found(result) == {("2024-02-28", "volume", None)}
    assert "24 rows had the time of an earlier one" in str(result["notes"])


@pytest.mark.parametrize("start", ["2024-03-01", "2024-10-01"])
@pytest.mark.parametrize("every", ["1h", "3h", "1d"])
@pytest.mark.parametrize(("offsets", "told"), [(True, True), (False, True), (False, False)])
def test_daylight_saving_is_no_alert(health, start, every, offsets, told):
    frame = meter(40, start=start, zone="Europe/Berlin").assign(load=1.5).drop(columns="state")
    frame["time"] = frame.time if offsets else frame.time.dt.tz_localize(None)
    result = health(frame, "--every", every, *["--time-zone", "Europe/Berlin"] * told)
    assert (result["alerts"], result["verdict"]) == ([], "fine")
    assert ("--time-zone" in str(result["notes"])) == (not told and every != "1d")


def test_days_are_local(health):
    frame = meter(start="2024-03-01", zone="America/New_York")
    frame.loc[on(frame, "2024-04-24"), "load"] += 9
    alerts = health(frame, "--time-zone", "America/New_York")["alerts"]
    assert {(a["time"], a["until"]) for a in alerts} == {("2024-04-24T00:00:00-04:00", "2024-04-25T00:00:00-04:00")}


@pytest.mark.parametrize("rows", [1, 24 * 5])
@pytest.mark.parametrize("method", ["median", "std", "sarima"])
def test_too_short_a_history_is_not_called_fine(health, rows, method):
    result = health(meter()[:rows], "--method", method)
    assert (result["verdict"], result["checked"]) == ("unchecked", 0)
    assert "too short" in str(result["notes"])


@pytest.mark.parametrize("kind", ["span", "dated", "undated"])
def test_a_static_reference_does_not_get_used_to_a_change(health, tmp_path, kind):
    frame, baseline = meter(), tmp_path / "reference.csv"
    meter(28, seed=5).drop(columns=["time"] * (kind == "undated")).to_csv(baseline, index=False)
    frame["load"] += 70 * (frame.time >= "2024-02-05")
    alerts = health(frame, "--baseline", "2024-01-01..2024-01-28" if kind == "span" else baseline)["alerts"]
    lasting = {alert["monitor"] for alert in alerts if alert["until"].startswith("2024-03-11")}
    assert "mean" in lasting
    assert kind == "undated" or min(alert["time"] for alert in alerts).startswith("2024-02-05")


def test_a_single_reference_takes_counts_as_poisson(health, tmp_path):
    pd.DataFrame({"state": list("abcd") * 50}).to_csv(tmp_path / "reference.csv", index=False)
    frame = meter(3).assign(state=list("abcd") * 6 + list("abcdefgh") * 3 + list("abcdefghijklmnopqrstuvwx"))
    alerts = health(frame, "--baseline", tmp_path / "reference.csv", "--sigmas", 4)["alerts"]
    assert [(a["time"][:10], a["high"]) for a in alerts if a["monitor"] == "unique"] == [("2024-01-03", 4 + 4 * 2)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--every", "1M"], "no length"),
        (["--every", "0d"], "no length"),
        (["--every", "1s"], "limit is"),
        (["--time-zone", "../Mars"], "no time zone"),
        (["--baseline", "9d"], "7, 14, 21, 28"),
        (["--baseline", "2030-01-01..2030-02-01"], "no rows from"),
        (["--baseline", "training"], "no model folder"),
        (["--baseline", "absent.csv"], "absent.csv"),
        (["--until", "soon"], "no date"),
        (["--by", "colour"], "no column colour"),
        (["--time-column", "none"], "no column of times"),
        (["--sigmas", "nan"], "over 0"),
        (["--method", "sarima"], "driftlet[health]"),
    ],
    ids=str,
)
def test_refusals(cli, tmp_path, monkeypatch, options, words):
    monkeypatch.setitem(sys.modules, "statsmodels.tsa.statespace.sarimax", None)
    meter().to_csv(tmp_path / "table.csv", index=False)
    result = cli("health", tmp_path / "table.csv", *options)
    assert result.exit_code
    assert words in result.stderr


def test_a_columns_name_stays_text(cli, tmp_path):
    frame = meter()
    frame.loc[on(frame, "2024-02-28"), "load"] += 9
    frame.rename(columns={"load": "<b>$x$"}).to_csv(tmp_path / "table.csv", index=False)
    result = cli("health", tmp_path / "table.csv", "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "2024-02-28  mean         the mean of <b>$x$ is" in result.stdout
    assert ("&lt;b&gt;$x$" in page, "<b>$x$" in page, page.count("<img")) == (True, False, 3)


@pytest.mark.parametrize("seed", range(12))
def test_any_table_gets_an_answer_with_no_nan(health, tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([2, 30, 600]))
    frame = pd.DataFrame(
        {"time": pd.Timestamp("2024-03-20") + pd.to_timedelta(random.integers(0, 9e5 * seed + 9, rows), "s")}
    )
    for name in "abc":
        pool = [[0], [0, 0, 0, 1e30], [-1.5, 2, np.nan], ["x", "Y", "", "3"], random.normal(size=rows)][
            random.integers(5)
        ]
        frame[name] = pd.Series(random.choice(pool, rows)).where(frame.time.dt.day > random.choice([0, 25]))
    reference = ["--baseline", tmp_path / "table.csv"] * (seed % 3 == 0)
    options = ["--every", random.choice(["5h", "1d", "1w"]), "--distance", random.choice(["hellinger", "ks", "kl"])]
    result = health(frame.assign(d=1.5), *options, *reference, *["--report", tmp_path / "page.html"] * (seed % 6 == 1))
    assert "nan" not in str([alert["text"] for alert in result["alerts"]])
    assert result["checked"] or "too short" in str(result["notes"])


def test_a_first_column_that_is_mostly_empty_is_read(health):
    frame = meter(20).drop(columns="state").assign(other=1.5)
    frame.loc[frame.time >= "2024-01-11", "load"] = np.nan
    assert ("2024-01-11", "missing", "load") in found(health(frame))
    assert health(frame[frame.time >= "2024-01-11"])["verdict"] == "fine"


@pytest.mark.parametrize("cell", ["NaN", "", "#DIV/0!", "about 50"])
def test_a_flawed_first_row_is_not_the_header(health, cell):
    frame = meter(20).astype({"load": object})
    frame.loc[on(frame, "2024-01-18"), "load"] += 90
    frame.loc[0, "load"] = cell
    assert {column for _, _, column in found(health(frame))} == {"load"}


@pytest.mark.parametrize("column", ["load", "state"])
def test_a_column_that_only_the_reference_has_is_missing(health, tmp_path, column):
    meter(14).to_csv(tmp_path / "reference.csv", index=False)
    result = health(meter(3).drop(columns=column), "--baseline", tmp_path / "reference.csv")
    assert found(result) == {("2024-01-01", "missing", column)}
