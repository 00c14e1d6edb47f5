import json
from dataclasses import replace

import numpy as np
import pytest

import driftlet
from driftlet.budget.boards import BOARDS
from driftlet.budget.estimate import budget_of
from driftlet.data import simulate
from driftlet.device import virtual
from support.gauges import weather


@pytest.fixture(scope="module")
def folder(rig_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    rig_model.save(path)
    return path


@pytest.fixture
def budget(cli, folder):
    def run(*options):
        result = cli("budget", folder, "--json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def board_file(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize("name", BOARDS)
def test_the_default_model_fits_every_board(budget, rig_model, name):
    found = budget("--board", name)
    assert (found["board"], found["fits"], found["problems"]) == (name, True, [])
    assert found["flash_bytes"] == found["code_bytes"] + len(rig_model.blob())
    assert found["ram_bytes"] > found["model_ram_bytes"] == rig_model.ram
    assert found["instructions"] <= found["instructions_p95"] < found["instructions_drifted"]
    assert found["concepts_that_fit"] >= 8
    assert all("estimated" in found["sources"][figure] for figure in ("instructions", "latency", "link", "energy"))


def test_the_figures_follow_from_the_board(budget, board_file):
    path = board_file(
        'cpu = "rv32"\nclock_mhz = 10\nram = "64 KB"\nflash = 200000\nactive_ma = 10\nsleep_ma = 1\nvolts = 3\n'
        "cycles_per_instruction = 2"
    )
    found = budget("--board", path, "--every", "100ms", "--battery", 240, "--days", 2, "--accuracy", 0.9)
    seconds = found["instructions"] * 2 / 10e6
    current = 1 + 9 * seconds / 0.1
    memory, cpu, energy = found["ram_bytes"] / 16384, seconds / 0.1 / 0.7, current / 5
    expected = {
        "latency_ms": 1e3 * seconds,
        "cpu_share": seconds / 0.1,
        "energy_uj": 1e6 * 3 * 0.01 * seconds,
        "battery_days": 10 / current,
        "battery_days_awake": 1,
        "res": 0.3 * (1 - memory) + 0.3 * (1 - cpu) + 0.4 * (1 - energy),
        "iaa": 0.9 * (1 - 0.2 * (memory + cpu) / 2),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert (found["board"], found["fits"]) == ("mine", True)


@pytest.mark.parametrize(
    ("line", "options", "problem"),
    [
        ('ram = "16KB"', (), "may have 4,096"),
        ("spare_ram = 1000", (), "of RAM"),
        ("flash = 20000", (), "of flash"),
        ('slot = "4KB"', (), "slot"),
        ("clock_mhz = 0.5", (), "of the CPU"),
        ("", ("--days", 3650), "battery"),
    ],
)
def test_each_rule_can_refuse(budget, board_file, line, options, problem):
    found = budget("--board", board_file(f'\ufeffLike = "Nano 33 BLE"\n{line}'), *options)
    assert not found["fits"]
    assert [problem in sentence for sentence in found["problems"]] == [True]


def test_ram_is_refused_from_the_first_byte_over_a_quarter(budget, board_file):
    needed = budget("--board", "esp32")["ram_bytes"]
    fits = [budget("--board", board_file(f'like = "esp32"\nram = {4 * needed - less}'))["fits"] for less in (0, 1)]
    assert fits == [True, False]


def test_boards_are_ranked(budget, cli, folder):
    ranking = budget("--days", 60)["ranking"]
    assert sorted(own["board"] for own in ranking) == sorted(BOARDS)
    order = [(own["fits"], own["res"]) for own in ranking]
    assert order == sorted(order, reverse=True)
    assert order[0][0] > order[-1][0]
    assert cli("budget", folder).stdout.startswith(f"It fits {ranking[0]['board']}.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ram: 5", "not TOML"),
        ('cpu = "rv32"', "lacks clock_mhz"),
        ('like = "uno"', "no board 'uno'"),
        ('like = "esp32"\ncpu = "avr"', "'avr' is unknown"),
        ('like = "esp32"\nclock = 5', "'clock' is no key"),
        ('like = "esp32"\nclock_mhz = nan', "above 0"),
        ('like = "esp32"\nram = "1,5 KB"', "is no size"),
    ],
)
def test_a_bad_board_file_is_explained(cli, folder, board_file, text, cause):
    result = cli("budget", folder, "--board", board_file(text))
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--board", "uno"), "use nano33ble"),
        (("--every", "5"), "with its unit"),
        (("--battery", "nan"), "not a number"),
        (("--port", "loop://"), "needs --board"),
    ],
)
def test_bad_options_are_explained(cli, folder, options, cause):
    result = cli("budget", folder, *options)
    assert result.exit_code
    assert cause in result.stderr


def test_latency_is_measured_on_the_device(budget, rig_model):
    readings = simulate.rig("healthy", 10, 3000).reshape(-1, 1)
    with virtual.running(rig_model.blob(), readings, 400 * 512) as url:
        found = budget("--board", "esp32", "--port", url, "--seconds", 60)
    assert found["measured_windows"] > 0
    assert found["sources"]["latency"].startswith("measured")
    assert found["latency_ms"] > 0
    assert found["latency_ms"] != budget("--board", "esp32")["latency_ms"]
    assert found["cpu_share"] == pytest.approx(found["latency_ms"] / found["period_ms"])


@pytest.mark.parametrize(("same", "cause"), [(False, "does not run this model"), (True, "no usable window")])
def test_a_device_that_cannot_be_measured_is_explained(cli, folder, rig_model, same, cause):
    model = rig_model if same else replace(rig_model, classes=("a", "b", "c"))
    with virtual.running(model.blob(), np.zeros((0, 1), np.int16), 1000) as url:
        result = cli("budget", folder, "--board", "esp32", "--port", url, "--seconds", 0.1)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_regression_claims_no_accuracy():
    model = driftlet.fit(*weather(300), target="humidity", recipe=driftlet.Recipe(steps=10))
    assert "no classes" in budget_of(model, BOARDS["esp32"]).sources["accuracy"]
