"""Coverage-guided fuzzing: a short seeded run, or $FUZZ_SECONDS for each fuzzer. Findings go to build/fuzz."""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from driftlet.model.sections import Section
from support.cpus import C_FLAGS, CORE, ROOT
from support.link import play, wired
from support.story import Story
from support.targets.ports import SANITIZERS

RUNS = 5000


def build(name, folder):
    """Sanitizes the whole core, but traces only this fuzzer's half of it: tracing is what makes a run slow."""
    if not shutil.which("clang") or sys.platform == "darwin":
        pytest.skip("fuzzing needs clang with libFuzzer, which Apple's lacks")
    device = {f"driftlet_{part}" for part in ("link", "commands", "messages", "outbox", "stream", "store", "deploy")}
    traced = [path for path in CORE if (path.stem in device) == (name == "link") and path.stem != "driftlet_crc"]
    (folder / "traced").write_text("".join(f"src:{path}\n" for path in traced) + "fun:*\n")
    flags = [*C_FLAGS, "-O1", *SANITIZERS, "-fsanitize=fuzzer", f"-fsanitize-coverage-allowlist={folder / 'traced'}"]
    subprocess.run(["clang", *flags, *CORE, Path(__file__).parent / f"fuzz/{name}.c", "-o", folder / name], check=True)
    return folder / name


def scripts():
    """Real sessions, with readings and transmissions between their commands."""
    story = Story()
    sessions = [
        lambda device: (device.push(story.first, 0, base=story.first), device.check(), device.rollback()),
        lambda device: (device.watch(2), device.collect(9, 2), device.status(), device.class_names(), device.close()),
        lambda device: (play(device, story.windows(1, 3), None), device.pause_sensor(False), device.poll(1.5)),
        lambda device: (device.record(), device.read_blob(), device.record(False)),
    ]
    for session in sessions:
        device, wire = wired(story.first)
        session(device)
        yield b"".join(line.split(b" ", 2)[2][:-10] + b"\n+@\x01\n<\xff\n" for line in wire.commands)
    yield b"miss\n=\nmiss\n!>00000001 9 info*00000000\r\n^\n" + b"-\xff\n+\xff\x04\n" * 10 + b"sync 3 5 1\n"


def blobs():
    table = Story(kind="table", channels=6).second
    readouts = Section.READOUTS.holding(struct.pack("<IffIff", 0, 0, 1, 1, 0, 1))
    regression = table[:8] + struct.pack("<I", len(table + readouts)) + table[12:] + readouts
    return [Story().second, Story(channels=2).first, table, regression]


@pytest.mark.parametrize(("name", "seeds", "deep"), [("link", scripts, 300), ("blob", blobs, 400)])
def test_fuzzing_finds_nothing(name, seeds, deep, tmp_path):
    fuzzer, corpus, findings = build(name, tmp_path), tmp_path / "corpus", ROOT / "build/fuzz"
    corpus.mkdir()
    findings.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    (tmp_path / "model").write_bytes(Story().first)
    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={RUNS}", "-seed=1"]
    run = subprocess.run(
        [fuzzer, corpus, *length, "-timeout=10", "-print_funcs=0", f"-artifact_prefix={findings}/{name}-"],
        env=os.environ | {"DRIFTLET_FILE": str(tmp_path / "model")},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert run.returncode == 0, run.stderr[-4000:]
    print(done := re.search(r"#\d+\s+DONE.*", run.stderr)[0])
    assert int(re.search(r"cov: (\d+)", done)[1]) > deep, "the fuzzer no longer gets past the first checks"
