import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import driftlet
from driftlet.bench.cases import build_cases
from driftlet.bench.methods import votes_of
from driftlet.cli.commands import bench
from driftlet.train.first import train_first


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    """These commands train dozens of networks, and the simulated classes are easy."""

    def briefly(recording, recipe=None):
        return train_first(recording, replace(recipe or driftlet.Recipe(), steps=40))

    for module in ("cases", "tuning", "alternatives"):
        monkeypatch.setattr(f"driftlet.bench.{module}.train_first", briefly)
    monkeypatch.setattr(
        "driftlet.bench.tuning.build_cases",
        lambda *arguments: [replace(case, scored=case.scored[:1]) for case in build_cases(*arguments)],
    )


def test_bench_compares_every_detector_and_draws_them(cli, rig_folder, tmp_path):
    plot, report = tmp_path / "new" / "plot.png", tmp_path / "report.html"
    options = "--window", 256, "--pairs", 1, "--trials", 2, "--plot", plot, "--report", report
    result = json.loads(cli("bench", "--json", rig_folder, *options).stdout)
    detectors = {detector["name"]: detector for detector in result["detectors"]}
    names = ["driftlet", "driftlet, tuned", "paper", "D3", "K-means", "ADWIN", "KSWIN", "Page-Hinkley"]
    assert list(detectors) == names
    ours, d3 = detectors["driftlet"], detectors["D3"]
    assert (ours["changes"], ours["missed"], ours["settings"]) == (6, 0, {})
    assert ours["kinds"]["sudden"]["mtd"] == ours["alarms"][0][0] - result["streams"][0]["changes"][0][0] + 1
    assert ours["kinds"]["sudden"]["mtd"] < d3["kinds"]["sudden"]["mtd"]
    assert min(ours["accuracy"], d3["accuracy"]) > 0.7
    assert 1000 < ours["memory_bytes"] < d3["memory_bytes"]
    assert plot.read_bytes().startswith(b"\x89PNG")
    page = report.read_text("utf-8")
    assert "10 &amp; slow" in page
    assert all(f"<td>{name}</td>" in page for name in names)


def test_tune_writes_the_model_that_it_reports_and_keeps_its_study(cli, rig_folder, tmp_path):
    common = "--window", 256, "--trials", 2, "--study", tmp_path / "study.db"
    result = json.loads(cli("tune", rig_folder, *common, "--pick", 1, "-o", tmp_path / "model", "--json").stdout)
    model, chosen = driftlet.load(tmp_path / "model"), result["detector"]["chosen"]
    assert chosen["number"] == 1
    assert model.settings.votes == votes_of(chosen["values"])
    assert model.settings.quiet_windows == chosen["values"]["quiet_windows"]
    assert model.recipe.latent == result["autoencoder"]["chosen"]["values"]["latent"]
    assert result["autoencoder"]["chosen"]["figures"]["silhouette"] > 0.1

    other = cli("tune", rig_folder / "30 rps", *common)
    assert other.exit_code == 1
    assert "other data" in other.stderr


def test_tune_shows_the_front_of_the_papers_detector(cli, rig_folder):
    result = cli("tune", rig_folder, "--window", 256, "--only", "detector", "--detector", "paper", "--trials", 6)
    assert "Pareto front, of 6 trials" in result.stdout
    assert "autoencoder" not in result.stdout
    assert result.stdout.count(" *  ") == 1


def test_alternatives_get_as_many_labels_as_driftlet_read(cli, tmp_path):
    random = np.random.default_rng(0)
    classes = random.integers(2, size=360)
    rows = random.normal(size=(360, 4)) + 6 * classes[:, None] + 16 * (np.arange(360) >= 280)[:, None]
    pd.DataFrame(rows, columns=list("abcd")).assign(label=classes).to_csv(tmp_path / "log.csv", index=False)
    options = "--train", 260, "--json", "--report", tmp_path / "report.html"
    result = json.loads(cli("bench", "alternatives", tmp_path / "log.csv", *options).stdout)
    runs = {(run["name"], run["supply"]): run for run in result["results"]}
    assert len({name for name, _ in runs}) == 14
    few = runs["driftlet", "few"]["labels"]
    assert 0 < few < 50
    assert {(supply, run["labels"]) for (_, supply), run in runs.items()} == {("none", 0), ("few", few), ("all", 100)}
    assert runs["linear model", "none"]["accuracy"] < 0.7 < 0.85 < runs["SAM-kNN", "all"]["accuracy"]
    assert "SAM-kNN" in (tmp_path / "report.html").read_text("utf-8")


def test_a_new_module_is_a_new_subcommand(cli, tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text("import click\ncommand = click.command('extra')(lambda: print('ran'))\n")
    monkeypatch.setattr(bench, "__path__", [*bench.__path__, str(tmp_path)])
    assert cli("bench", "extra").stdout == "ran\n"
    assert "extra" in cli("bench", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bench nowhere", "nowhere"),
        ("bench DATA --plot data.csv", ".png"),
        ("bench DATA --window 4096", "record for longer"),
        ("bench alternatives DATA --train 100", "--train is for one table"),
        ("tune DATA --window 256 --false-alarms often", "no false-alarm rate"),
        ("tune DATA --window 256 --only autoencoder --pick 1", "--pick"),
    ],
)
def test_mistakes_are_named(cli, rig_folder, arguments, cause):
    result = cli(*(rig_folder if word == "DATA" else word for word in arguments.split()))
    assert result.exit_code
    assert cause in result.stderr


@pytest.mark.parametrize(("command", "module"), [("tune", "optuna"), ("bench", "river.drift")])
def test_a_missing_extra_is_named(cli, rig_folder, monkeypatch, command, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"driftlet[{command}]" in cli(command, rig_folder, "--window", 256).stderr
