import base64
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import driftlet
from driftlet.data import join, simulate
from driftlet.report.changes import examine
from driftlet.report.replaying import replay_page

NAMES = ["<script>alert(1)</script>", "_$x^$ & 良好\x01"]


def plots(html):
    """The text of each plot. Parsing shows that it is well formed."""
    pictures = (base64.b64decode(data) for data in re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', html))
    return [[text for text in ElementTree.fromstring(picture).itertext() if text.strip()] for picture in pictures]


@pytest.fixture(scope="module")
def run(two_concept_model):
    stream = join(*(simulate.condition(speed, 150, seed) for seed, speed in enumerate((30, 10, 30), 5)))
    return two_concept_model, stream, driftlet.replay(two_concept_model, stream)


def test_a_table_with_awkward_names_is_reported_as_text(cli, tmp_path):
    random, classes = np.random.default_rng(0), np.arange(400) % 2
    x = random.normal(size=(400, 20)) + 6 * classes[:, None]
    np.savez(tmp_path / "old.npz", x=x, y=np.array(NAMES)[classes])
    np.savez(tmp_path / "<new>.npz", x=x + 20 * (np.arange(400) > 200)[:, None] * (np.arange(20) == 19))
    model, report = tmp_path / "model", tmp_path / "pages" / "report.html"

    assert cli("train", tmp_path / "old.npz", "-o", model, "--report", report).exit_code == 0
    html = report.read_text("utf-8")
    assert ("<script" in html, "&lt;script&gt;" in html, "http:" in html) == (False, True, False)
    modes, latent, confusion = plots(html)
    assert {NAMES[0], NAMES[1].replace("\x01", " ")} <= set(modes) & set(latent)
    assert confusion.count("40") == 2

    result = cli("replay", model, tmp_path / "<new>.npz", "--json", "--report", report)
    assert [event["kind"] for event in json.loads(result.stdout)["events"]].count("drift") == 1
    html = report.read_text("utf-8")
    assert ("<new>" in html, "still unexplained" in html) == (False, True)
    timeline, change, latent = plots(html)
    assert {"drift", "severity (sigma)"} <= set(timeline)
    assert "ch20" in change


def test_the_spectra_are_those_on_each_side_of_the_change(run):
    model, stream, replay = run
    findings = examine(model, stream, replay, [event for event in replay.events if event["kind"] == "drift"])
    assert np.array_equal(np.array(findings.names)[findings.truth], stream.load().labels)
    for change, speeds in zip(findings.changes, [(30, 10), (10, 30)], strict=True):
        for rows, speed in zip((change.before, change.after), speeds, strict=True):
            true, _ = model.features.extract(simulate.rig(change.class_name, speed, 100))
            assert abs(model.size_of(np.mean(np.median(rows, axis=0) - np.median(true, axis=0)))) < 1


def test_a_class_that_comes_with_the_change_is_held_against_training(rig_model):
    stream = join(simulate.condition(10, 150, 5, ["healthy"]), simulate.condition(13, 60, 6, ["misaligned"]))
    replay = driftlet.replay(rig_model, stream, budget=0)
    (drift,) = (event for event in replay.events if event["kind"] == "drift")
    replay.results["votes"][: drift["index"]] = 0  # as when evidence builds slowly
    (change,) = examine(rig_model, stream, replay, [drift]).changes
    true, _ = rig_model.features.extract(simulate.rig("misaligned", 10, 100))
    assert change.is_from_training
    assert abs(rig_model.size_of(np.mean(np.median(change.before, axis=0) - np.median(true, axis=0)))) < 0.5


def test_the_page_does_not_grow_with_the_stream(run):
    model, stream, replay = run
    batch, times = stream.load(), 2500
    long = replace(stream, length=times * stream.length, batches=lambda: iter([batch] * times))
    events = [event | {"index": event["index"] + at * stream.length} for at in range(times) for event in replay.events]
    html = replay_page(model, long, replace(replay, events=events, results=np.tile(replay.results, times)), "").html()
    assert "8 of 5,000 changes" in html
    assert len(html) < 1_500_000


@pytest.mark.parametrize("windows", [simulate.rig("healthy", 10, 1), np.zeros((40, 512, 1), np.int16)])
def test_one_window_or_a_dead_sensor_still_gives_a_page(rig_model, windows):
    stream = driftlet.from_arrays(windows, like=rig_model.sensor)
    html = replay_page(rig_model, stream, driftlet.replay(rig_model, stream), "").html()
    assert len(plots(html)) == 2
    assert ("nothing usable" in html) == (not windows.any())


def test_a_report_is_never_written_over_a_recording(cli, tmp_path):
    result = cli("train", tmp_path / "data.csv", "-o", tmp_path / "model", "--report", tmp_path / "data.csv")
    assert (result.exit_code, "does not end in .html" in result.stderr) == (2, True)
