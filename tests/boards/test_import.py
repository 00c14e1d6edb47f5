"""`driftlet import`. The networks in tests/kernels/converted come from TensorFlow's own converter."""

import json

import numpy as np
import pytest

import driftlet
from driftlet.export.tflite import to_tflite
from driftlet.model import Model
from driftlet.train.adopt import adopt
from driftlet.train.imported import from_tflite
from driftlet.train.quantise import quantise
from support.cpus import ROOT
from support.machines import story
from support.own_classifier import NAMES, classes_in_tflm, machine_rows, save_table

CONVERTED = ROOT / "tests/kernels/converted"


def linear_classifier(hidden):
    """Nearest centroid, as a `.tflite` whose outputs are in the order of `NAMES`, which is not alphabetical."""
    rows, labels = machine_rows(600)
    centres = np.array([rows[labels == name].mean(axis=0) for name in NAMES])
    layers = [
        (centres - centres.mean(axis=0), -((centres**2).sum(axis=1) - (centres**2).sum(axis=1).mean()) / 2, False)
    ]
    layers = [(*layers[0][:2], True), (np.eye(3), np.zeros(3), False)] if hidden else layers
    scale = 24 / 255
    return to_tflite(quantise(layers, (np.rint(rows / scale) - 20).clip(-128, 127).astype(np.int8), scale, -20))


@pytest.fixture
def run_import(cli, tmp_path):
    def run(rows, labels, *options, hidden=True):
        (tmp_path / "own.tflite").write_bytes(linear_classifier(hidden))
        data = save_table(tmp_path / "data.csv", rows, labels)
        return cli("import", tmp_path / "own.tflite", data, "-o", tmp_path / "model", *options)

    return run


@pytest.mark.parametrize("name", ["logits", "flatten", "sigmoid", "float-ends", "per-tensor"])
def test_it_gives_the_classes_of_the_users_model_in_tflite_micro(name, tmp_path):
    """Columns of every spread and offset, and later rows that go far past the network's range."""
    content, random = (CONVERTED / f"{name}.tflite").read_bytes(), np.random.default_rng(0)
    spreads = np.geomspace(0.01, 3, 12) * (np.arange(12) != 3)
    rows = (random.normal(size=(600, 12)) * spreads + random.uniform(-2, 2, 12)).astype(np.float32)
    network = from_tflite(content)
    adopt(network, driftlet.from_arrays(rows, window=1)).model.save(tmp_path / "model")
    model = driftlet.load(tmp_path / "model")
    later = np.vstack([rows[:200], random.normal(0, 3, (1500, 12)), random.normal(0, 50, (100, 12))]).astype(np.float32)
    first, concept, features = network.layers[0], model.concepts[0], model.features.extract(later)[0]
    expected = (np.rint(later / np.float64(first.input_scale)) + first.input_zero).clip(-128, 127)
    assert np.mean(concept.encoder.inputs(features) != expected) < 1e-4
    classes, tied = classes_in_tflm(content, later)
    assert len(set(classes[~tied])) > 1
    np.testing.assert_array_equal(concept.classify(features)[~tied], classes[~tied])


@pytest.mark.parametrize("hidden", [False, True])
def test_the_labels_name_the_outputs_and_the_device_agrees(run_import, tmp_path, hidden):
    summary = json.loads(run_import(*machine_rows(600), "--json", hidden=hidden).stdout)
    assert summary["classes"] == list(NAMES)
    assert summary["float_accuracy"] == pytest.approx(summary["int8_accuracy"], abs=0.02)
    assert summary["int8_accuracy"] > 0.95
    later, _ = machine_rows(500, seed=1)
    results = driftlet.Monitor(Model.load(tmp_path / "model")).run(later)
    np.testing.assert_array_equal(results.label, np.take(NAMES, classes_in_tflm(linear_classifier(hidden), later)[0]))
    assert not results["drifted"].any()


def test_drift_is_found_and_retraining_mends_it(run_import, cli, tmp_path):
    assert "in order: worn, healthy, cracked" in run_import(*machine_rows(600)).stdout
    parts = [machine_rows(300, seed=1), machine_rows(900, seed=2, changed=True), machine_rows(300, seed=3)]
    rows, labels = (np.concatenate(part) for part in zip(*parts, strict=True))
    stream = save_table(tmp_path / "stream.csv", rows, labels)
    replay = json.loads(cli("replay", tmp_path / "model", stream, "--json").stdout)
    events = [event for event in replay["events"] if event["kind"] in ("drift", "deploy", "recall")]
    assert [event["kind"] for event in events[:2]] == ["drift", "deploy"]
    assert 300 <= events[0]["index"] < 330
    right = np.array(replay["predictions"]) == labels
    assert right[300 : events[1]["index"]].mean() < 0.7
    assert right[1000:1200].mean() > 0.95
    assert right[1300:].mean() > 0.95


def test_a_new_class_is_learnt_beside_a_network_that_retraining_cannot_match():
    """Its weights are random, and so are the borders of its classes."""
    rows = np.random.default_rng(0).normal(0, 1.5, (1500, 12)).astype(np.float32)
    network = from_tflite((CONVERTED / "logits.tflite").read_bytes())
    model = adopt(network, driftlet.from_arrays(rows, window=1)).model
    later = np.vstack([rows[:200], rows[200:700] + 2, rows[1200:]])
    result = driftlet.replay(model, later, np.repeat(["", "new", ""], [200, 500, 300]))
    assert story(result) == ["drift", "deploy", "drift", "recall"]
    assert result.model.concepts[0] is model.concepts[0]
    assert result.predictions[400:700].count("new") > 285
    assert result.predictions[800:] == driftlet.Monitor(model).run(later[800:]).label.tolist()


def test_a_class_that_the_data_lacks_raises_drift(run_import, tmp_path):
    rows, labels = machine_rows(600)
    seen = labels != "healthy"
    assert "name them all" in run_import(rows[seen], labels[seen]).stderr
    assert "Under 16 rows are of healthy" in run_import(rows[seen], labels[seen], "--classes", ",".join(NAMES)).stderr
    results = driftlet.Monitor(Model.load(tmp_path / "model")).run(np.vstack([rows[seen], rows[~seen]]))
    assert not results["drifted"][: seen.sum()].any()
    assert (results.drifted[-1], results.label[-1]) == (True, "healthy")


def test_without_labels_the_network_gives_them(run_import):
    rows, _ = machine_rows(600)
    rows[5, 2] = np.nan
    result = run_import(rows, None, "--classes", "a, b, c")
    assert "in order: a, b, c" in result.stdout
    assert "Left out 1 rows" in result.stderr


def test_what_would_be_misread_is_refused(run_import, tmp_path):
    rows, labels = machine_rows(600)
    numbers = np.array([sorted(NAMES).index(label) for label in labels])
    for message, result in {
        "takes 8 values, and the data has 7": run_import(rows[:, 1:], labels),
        "outside the network's range": run_import(rows * 100, labels),
        "right on only": run_import(rows[np.random.default_rng(0).permutation(600)], labels),
        "cracked as output 2, healthy as output 1": run_import(rows, labels, "--classes", "cracked,healthy,worn"),
        "0 as output 2": run_import(rows, numbers),
        "that many different names": run_import(rows, labels, "--classes", "a,a,b"),
        "not in --classes": run_import(rows, labels, "--classes", "a,b,c"),
        "No class has 16": run_import(rows[:20], labels[:20]),
    }.items():
        assert message in result.stderr
    assert not (tmp_path / "model").exists()
