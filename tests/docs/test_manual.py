"""The manual's links, commands and examples."""

import ast
import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import click
import numpy as np
import pytest

from driftlet.cli import main
from driftlet.data import simulate
from driftlet.device import virtual

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SELF_CONTAINED = {"README.md", "training.md", "features.md"}
"""Other pages' examples need the reader's own files or devices."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    text = page.read_text().replace("\\\n", " ")
    return [
        shlex.split(line, comments=True)
        for line in re.findall(r"^(?:    )?driftlet ([a-z].* -.*|[a-z]+ model.*)$", text, re.M)
    ]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


@each_page
def test_commands_and_their_options_exist(page):
    for words in commands(page):
        command, context = main, click.Context(main)
        while isinstance(command, click.Group):
            if command.name == "bench" and words[0] not in command.list_commands(context):
                words = ["detectors", *words]
            name, command, words = command.resolve_command(context, words)
        known = {
            flag for parameter in command.get_params(context) for flag in parameter.opts + parameter.secondary_opts
        }
        used = {flag for word in words for flag in re.findall(r"^\[?(--?[a-z][a-z-]*)", word)}
        assert used <= known, name


@each_page
def test_python_examples_run_or_at_least_import(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree = ast.parse("\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)))
    if page.name not in SELF_CONTAINED:
        on_host = page.name != "micropython.md"
        tree.body = [node for node in tree.body if on_host and isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(tree, page.name, "exec"), {})


def test_the_tutorial_works_on_a_simulated_board(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flash, record, train, push, agent, label, versions, save = commands(ROOT / "docs/tutorial.md")

    def machine(*spells):
        readings = np.vstack([simulate.rig("healthy", *spell, channels=3).reshape(-1, 3) for spell in spells])
        return readings, 4 * simulate.RATE_HZ

    def on(url, words):
        return [{"/dev/ttyACM0": url, "300": "4"}.get(word, word) for word in words]

    def run(*words):
        result = cli(*words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def wait_for(kind):
        deadline = time.monotonic() + 90
        while kind not in [json.loads(line)["kind"] for line in said.read_text().split("\n")[:-1]]:
            assert process.poll() is None
            assert time.monotonic() < deadline, said.read_text()
            time.sleep(0.1)

    run(*flash, "--only", "write")
    with virtual.running(None, *machine((10, 1000)), flash=tmp_path / "flash") as url:
        run(*on(url, record))
        assert "healthy" in run(*train, "--window", 512)
        run(*on(url, push))

    spells, said = machine((10, 50, 1), (30, 600, 2), (10, 100, 3)), tmp_path / "said"
    with virtual.running(None, *spells, flash=tmp_path / "flash", holds=[650 * 512]) as url, said.open("w") as output:
        arguments = [sys.executable, "-m", "driftlet", *on(url, agent), "--listen", "127.0.0.1:0", "--json"]
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output)
        try:
            wait_for("question")
            run(*label)
            wait_for("deploy")
            wait_for("recall")
        finally:
            process.terminate()
            process.wait()
    run(*versions)
    run(*save)
    assert json.loads(run("replay", "learnt", "recordings", "--json"))["concepts"] == 2
