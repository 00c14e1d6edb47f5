"""What can be checked without running anything: links, the form of examples, and the names that the manual uses."""

import importlib
import re

import click
import pytest

import driftlet
from driftlet.cli import main
from support.cpus import ROOT
from support.manual import BLOCK, NOT_RUN, PAGES, examples

each_page = pytest.mark.parametrize("page", PAGES)
TEXT = {page: path.read_text() for page, path in PAGES.items()}
WHOLE = "\n".join(TEXT.values())
OTHERS_OPTIONS = {"--depth", "--system", "--home-dir", "--now", "--profile"}
"""Of other programs."""


def commands(command=main, name=""):
    if not isinstance(command, click.Group):
        return {name.strip(): command}
    context = click.Context(command)
    parts = (commands(command.get_command(context, part), f"{name} {part}") for part in command.list_commands(context))
    return {name: leaf for part in parts for name, leaf in part.items()}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXT[page]):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text()), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles], target
    assert page == "README" or f"(docs/{page}.md)" in TEXT["README"]


def test_the_sources_name_only_pages_that_exist():
    files = [*ROOT.glob("host/**/*.py"), *ROOT.glob("firmware/**/*.[ch]"), *ROOT.glob("firmware/**/*.py")]
    files += [*ROOT.glob("tools/**/*.py"), *ROOT.glob("tools/*.mk")]
    assert {page for file in files for page in re.findall(r"docs/([\w-]+)\.md", file.read_text())} <= PAGES.keys()


@each_page
def test_no_example_escapes_being_run(page):
    assert not re.findall(r"(?m)^(?: {4}| *```).*", BLOCK.sub("", TEXT[page])), "Fence each block, at the margin."
    for language, file, text in BLOCK.findall(TEXT[page]):
        assert language != "text" or not re.search(r"(?m)^(\$ )?driftlet ", text)
        assert language != "console" or text.startswith("$ ")
        if file and language not in ("c", "cpp", "python", "ini"):
            assert any(file in example.text for example in examples(page)), f"No example uses {file}."


def test_each_excuse_is_still_needed():
    texts = [example.text for page in PAGES for example in examples(page)]
    assert [start for start in NOT_RUN if not any(text.startswith(start) for text in texts)] == []


def test_the_reference_has_every_command_and_public_name():
    section = TEXT["reference"].partition("## Commands")[2].partition("| option |")[0]
    assert set(re.findall(r"(?m)^\| \[?`([a-z]+(?: [a-z]+)?)", section)) == commands().keys()
    assert [name for name in dir(driftlet) if f"| `{name}" not in TEXT["reference"]] == []


def test_the_manual_has_every_option_and_no_other():
    options = [option for each in commands().values() for option in each.params if isinstance(option, click.Option)]
    named = set(re.findall(r"(?<![\w-])(--[a-z][a-z-]*|-o)\b", WHOLE))
    spellings = [{*option.opts, *option.secondary_opts} for option in options]
    assert [flags for flags in spellings if not flags & named] == []
    assert named - set().union(*spellings) - OTHERS_OPTIONS == {"--help"}


def test_python_names_in_the_text_exist():
    for name in set(re.findall(r"`(driftlet(?:\.\w+)+)", WHOLE)) - {"driftlet.h", "driftlet.py"}:
        module, _, last = name.rpartition(".")
        assert hasattr(importlib.import_module(module), last) or importlib.import_module(name)


def test_make_targets_and_c_names_in_the_text_exist():
    makefiles = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("tools/*.mk")])
    assert set(re.findall(r"`make ([a-z][\w-]*)", WHOLE)) <= set(re.findall(r"(?m)^([\w-]+):", makefiles))
    files = [*ROOT.glob("firmware/src/**/*.[ch]"), *ROOT.glob("firmware/micropython/**/*.py")]
    known = " ".join(f"{file.name} {file.read_text()}" for file in [*files, *ROOT.glob("host/**/*.py")])
    assert [name for name in set(re.findall(r"`(driftlet_\w+|Driftlet\w+)", WHOLE)) if name not in known] == []
