"""The core's profiles, through the link."""

import subprocess

import numpy as np
import pytest

from driftlet.core._native import ffi, lib
from driftlet.device import protocol
from driftlet.device.profile import LATENT_CENTRES, level_centres
from support.cpus import CORE, CPUS
from support.link import BadWire, readings, wired
from support.story import CHANGE, Story, first_model

STORY, TABLE = Story(), Story(kind="table", channels=6)


def means(counts, centres):
    return counts @ centres / counts.sum(axis=1)


class Host:
    """Stores what it fetches."""

    def __init__(self, device):
        self.device, self.stored, self.counts = device, None, []

    def fetch(self):
        tally = self.device.tally(self.stored)
        self.counts.append(tally.since(self.stored, 1))
        self.stored = tally
        return self.counts[-1]


@pytest.mark.parametrize("story", [STORY, Story(channels=3), TABLE], ids=["mono", "three", "table"])
def test_histograms_have_the_windows_means(story):
    model, windows = first_model(story), story.both_classes(0, 300)
    device, wire = wired(story.first)
    wire.board.sense(readings(windows))
    counts = device.tally().since(None, story.channels)
    features, _ = model.features.extract(windows)
    bands = features.reshape(len(windows), story.channels, -1)
    centres = level_centres(story.kind, story.channels)
    levels = bands[:, :, :: max(1, bands.shape[2] * 8 // len(centres))].mean(axis=(0, 2))
    assert means(counts.levels, centres) == pytest.approx(levels, abs=0.05 * (centres[1] - centres[0]))
    latent = model.concepts[0].encoder.run(features).clip(-112, 112).mean(axis=0)
    assert means(counts.latents, LATENT_CENTRES)[: len(latent)] == pytest.approx(latent, abs=2)
    assert counts.classes.tolist() == np.bincount(model.concepts[0].classify(features), minlength=32).tolist()


def test_unusable_windows_are_counted_apart():
    device, wire = wired(STORY.first)
    wire.board.sense(readings(STORY.windows(0, 5)))
    wire.board.miss(4 * STORY.window)
    wire.board.sense(np.zeros((7 * STORY.window, 1), np.int16))
    counts = device.tally().since(None, 1)
    assert (counts.classes.sum(), counts.levels.sum(), counts.missing, counts.faulty) == (5, 5, 4, 7)


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_link_a_forgetful_host_and_a_reset_count_each_window_once(seed):
    device, wire = wired(STORY.first, BadWire, seed)
    host, sensed = Host(device), []
    wire.after_write = lambda: (sensed.append(1), wire.board.sense(readings(STORY.windows(0, 1, len(sensed)))))
    for _ in range(20):
        host.fetch()
        device.tally(host.stored)  # and killed before it is stored
    wire.after_write = lambda: None
    host.fetch()
    wire.board.reset()
    wire.board.sense(readings(STORY.windows(0, 9)))
    host.fetch()
    totals = {
        sum(part(counts).sum() for counts in host.counts) for part in (lambda c: c.levels, lambda c: c.latents[7])
    }
    assert totals == {len(sensed) + 9}


def test_windows_during_a_reply_are_counted_once():
    device, wire = wired(STORY.first)
    host, board, sensed = Host(device), wire.board, []

    def trickle(timeout=0):
        sensed.append(board.sense(readings(STORY.windows(0, 1, len(sensed)))))
        buffer = ffi.new("uint8_t[]", 7)
        return ffi.buffer(buffer, lib.driftlet_transmit(board.state, buffer, 7))[:]

    board.read, read = trickle, board.read
    for _ in range(3):
        host.fetch()
    board.read = read
    host.fetch()
    assert sum(counts.latents for counts in host.counts).sum(axis=1).tolist() == [len(sensed)] * 8
    assert sum(counts.classes.sum() for counts in host.counts) == len(sensed)


@pytest.mark.parametrize("change", ["recall", "update"])
def test_latents_of_two_encoders_never_mix(change):
    blob = STORY.second if change == "recall" else STORY.first
    device, wire = wired(blob)
    host, stranger = Host(device), Host(device)
    wire.board.sense(readings(STORY.windows(0, 30)))
    if change == "update":
        device.push(STORY.second, 1)
    wire.board.sense(readings(STORY.windows(1, 2 * CHANGE)))
    old = host.fetch()
    assert (old.encoder, old.levels.sum()) == (protocol.model_crc(blob), 30 + 2 * CHANGE)
    assert 30 <= old.latents[0].sum() <= (30 if change == "update" else 45)
    host.fetch()
    wire.board.sense(readings(STORY.windows(1, 20, seed=1)))
    new = host.fetch()
    assert (new.encoder, new.latents[0].sum()) == (protocol.model_crc(STORY.second) + 1, 20)
    late = stranger.fetch()
    assert (late.latents.sum(), late.levels.sum()) == (0, 50 + 2 * CHANGE)


def test_a_build_can_leave_profiles_out(tmp_path):
    cpu = CPUS["xtensa"]
    if missing := cpu.missing():
        pytest.skip(f"needs {' and '.join(missing)}")
    sources = [path for path in CORE if any(part in str(path) for part in ("profile", "stream", "commands"))]
    subprocess.run(
        [*cpu.compiler(), "-DDRIFTLET_PROFILES=0", "-nostdlib", "-r", *sources, "-o", tmp_path / "o"], check=True
    )
    assert "driftlet_profile" not in subprocess.check_output([f"{cpu.prefix}nm", tmp_path / "o"], text=True)
