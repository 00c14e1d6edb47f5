"""What holds for every command."""

import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict

import click
import numpy as np
import pytest
from click.testing import CliRunner

from driftlet.cli import main
from driftlet.device import virtual
from support.cpus import ROOT
from support.link import readings
from support.story import Story, first_model

OWN_MEANING = {"--output", "--concept", "--only", "--method"}
"""Their value is another kind of thing in each command."""
SAME_WORDS = ("--seed", "--baud", "--budget", "--false-alarms", "--labels", "--report", "--plot", "--window")


def leaves(command=main, name="driftlet"):
    if not isinstance(command, click.Group):
        return {name: command}
    context = click.Context(command)
    parts = (leaves(command.get_command(context, part), f"{name} {part}") for part in command.list_commands(context))
    return {name: leaf for part in parts for name, leaf in part.items()}


def test_options_are_explained_and_alike_in_every_command():
    metavars, words = defaultdict(set), defaultdict(set)
    for name, command in leaves().items():
        options = {option.opts[-1]: option for option in command.params if isinstance(option, click.Option)}
        assert "--json" in options or name == "driftlet gateway", name  # it gives no result
        for flag, option in options.items():
            assert option.help, (name, flag)
            metavars[flag].add(metavar := option.make_metavar(click.Context(command)))
            assert option.is_flag or not re.match("TEXT|INTEGER|FLOAT|PATH", metavar), (name, flag)
            words[flag].add(option.help)
    assert {flag: found for flag, found in metavars.items() if len(found) > 1 and flag not in OWN_MEANING} == {}
    assert {flag: words[flag] for flag in SAME_WORDS if len(words[flag]) != 1} == {}


def test_help_loads_no_heavy_library():
    script = "import sys; from driftlet.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert "driftlet.cli.commands.train" in loaded
    assert not {"numpy", "pandas", "rich", "sqlalchemy", "flask", "serial", "cffi"} & set(loaded)


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n" + "1.5,轴承\n2.5,ok\n" * 20, "utf-8")
    done = CliRunner("cp1252").invoke(main, ["inspect", str(tmp_path / "a.csv")], catch_exceptions=False)
    assert r"\u8f74\u627f" in done.stdout


def test_only_json_is_on_standard_output(cli, tmp_path):
    def result(*arguments):
        done = cli(*arguments, "--json")
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    story, model = Story(), tmp_path / "model"
    first_model(story).save(model)
    assert str(tmp_path / "model.tflite") in result("export", model, "-o", tmp_path)["files"]
    written = result("flash", "--board", "esp32", "--tool", "platformio", "--only", "write", "-o", tmp_path / "p")
    assert written == {"project": str(tmp_path / "p"), "device": None}
    assert result("key", "--secret", tmp_path / "secret", "--device", "2a", "-o", tmp_path)["new"]
    with virtual.running(story.first, readings(story.windows(0, 4000)), 1000) as url:
        assert result("push", model, "--port", url)["device"]["source"].startswith("slot")
        assert result("pull", model, "--port", url) == {"learnt": [], "version": None}
        assert result("rollback", "--port", url)["device"]["source"] == "built-in"
        assert result("record", "--port", url, "--seconds", 0.2, "-o", tmp_path / "data")["readings"] > 0


def test_every_extra_that_a_message_names_exists():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("host/**/*.py"))
    named = set(re.findall(r"install_line\('(\w+)'", source))
    assert {"tune", "postgres"} <= named <= extras.keys()


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("pyarrow", "parquet", "inspect a.parquet"),
        ("python_calamine", "excel", "inspect a.xlsx"),
        ("psycopg", "postgres", "devices . --store postgresql://127.0.0.1/none"),
        ("optuna", "tune", "tune a.npz"),
        ("river", "bench", "bench a.npz"),
    ],
)
def test_a_missing_extra_is_named(module, extra, arguments, cli, tmp_path, monkeypatch):
    import driftlet.data.table  # noqa: F401  (pandas must not meet a missing pyarrow halfway)

    monkeypatch.chdir(tmp_path)
    for name in ("a.parquet", "a.xlsx"):
        (tmp_path / name).write_text("1")
    np.savez("a.npz", x=Story().windows(0, 2000))
    for name in [module, *(name for name in sys.modules if name.startswith(f"{module}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert f'pip install "driftlet[{extra}]"' in cli(*arguments.split()).stderr
