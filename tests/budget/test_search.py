import json
from dataclasses import replace

import numpy as np
import pytest

import driftlet
from driftlet.budget.limits import Limits, network_bytes
from driftlet.data import simulate
from driftlet.device import Device
from driftlet.errors import DriftletError
from driftlet.health.devices import Scale
from driftlet.live.outline import outline
from driftlet.model import Model, Recipe
from driftlet.train import search as searching
from driftlet.train.first import train_first
from driftlet.train.front import held_out_accuracy, pareto_front
from driftlet.train.search import compressing, search

FLASH = 2600
TELLING = [3, 11, 22, 30]


@pytest.fixture(scope="module", autouse=True)
def _short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "_TEACHER", (32,))
        patch.setattr(searching, "_STEPS", 0)
        patch.setattr(searching, "_HIDDEN", ())
        yield


@pytest.fixture(scope="module")
def found():
    return search(simulate.condition(10, 900), Limits(flash=FLASH), Recipe(steps=120))


@pytest.fixture(scope="module")
def table():
    """Four classes, each of which shows in one column of 32."""
    random, classes = np.random.default_rng(0), np.arange(800) % 4
    rows = random.normal(size=(800, 32)).astype(np.float32)
    rows[np.arange(800), np.array(TELLING)[classes]] += 9
    return rows, classes


def shapes(concept):
    networks = (concept.encoder.network, concept.head, concept.modes[0].factors)
    return [layer.weights.shape for network in networks for layer in network.layers]


def test_a_flash_limit_is_met_with_the_whole_spectrum_watched(found):
    usual, model = found.usual.model, found.best.model
    assert len(model.blob()) <= FLASH < len(usual.blob()) / 2
    assert held_out_accuracy(found.best) >= held_out_accuracy(found.usual) - 0.04
    edges = np.ravel(model.features.bands)
    assert (edges[0], edges[-1]) == (1, 257)
    assert np.array_equal(edges[1:-1:2], edges[2::2])
    assert Model.from_bytes(model.to_bytes()).blob() == model.blob()


def test_the_front_has_all_that_nothing_beats(found):
    def merits(own):
        return np.array([-len(own.model.blob()), own.accuracy, own.model.features.count])

    front = pareto_front(found)
    for own in found.candidates:
        beaten = any((merits(other) >= merits(own)).all() for other in front if other is not own)
        assert beaten != (own in front)


def test_a_compressed_model_finds_drift_and_keeps_its_shapes_when_retrained(found):
    model = found.best.model
    stream = simulate.join(simulate.condition(10, 200, seed=1), simulate.condition(30, 400, seed=2))
    drifted = driftlet.Monitor(model).run(stream.load().windows)["drifted"]
    assert 200 <= drifted.argmax() < 215
    adapted = driftlet.replay(model, stream).model
    assert adapted.resident == (0, 1)
    assert shapes(adapted.concepts[1]) == shapes(model.concepts[0])


def test_the_command_keeps_the_telling_columns_and_says_what_it_lost(cli, table, tmp_path):
    np.savez(tmp_path / "rows.npz", x=table[0], y=table[1])
    folder, page = tmp_path / "model", tmp_path / "report.html"
    result = cli("train", tmp_path / "rows.npz", "-o", folder, "--max-flash", "2.5KB", "--json", "--report", page)
    record, model = json.loads(result.stdout), Model.load(folder)
    assert record["flash_bytes"] == record["search"]["after"]["flash_bytes"] <= 2560
    assert record["int8_accuracy"] > 0.98
    assert set(TELLING) <= set(model.features.kept)
    assert [own["fits"] for own in record["search"]["candidates"] if own["chosen"]] == [True]
    assert f"It ignores {32 - model.features.count} columns" in record["search"]["losses"][0]
    assert record["search"]["losses"][0] in page.read_text("utf-8")
    assert driftlet.Monitor(model).update(table[0][2]).label == "2"

    info, names = Device.in_process(model.blob()).info(), [f"ch{place + 1}" for place in model.features.kept]
    assert Scale.of(info, model).channels == names
    assert list(map(outline(model.blob(), info).features.describe, range(len(names)))) == names


def test_a_roomy_board_gets_the_usual_model(cli, table, tmp_path):
    np.savez(tmp_path / "rows.npz", x=table[0][:, TELLING], y=table[1])
    assert "usual, chosen" in cli("train", tmp_path / "rows.npz", "-o", tmp_path / "a", "--board", "esp32").stdout
    cli("train", tmp_path / "rows.npz", "-o", tmp_path / "b")
    assert Model.load(tmp_path / "a").blob() == Model.load(tmp_path / "b").blob()


def test_without_labels_it_keeps_the_columns_that_the_others_do_not_explain():
    random = np.random.default_rng(0)
    rows = np.repeat(random.normal(size=(400, 8)), 2, axis=1) + random.normal(0, 0.05, (400, 16))
    model = search(driftlet.from_arrays(rows), Limits(ram=300), Recipe(steps=20)).best.model
    assert model.ram <= 300
    assert [place // 2 for place in model.features.kept] == list(range(8))


def test_a_limit_that_nothing_meets_is_explained(table):
    with pytest.raises(DriftletError, match=r"No model fits.*It takes .* on nano33ble, over 1 us"):
        search(driftlet.from_arrays(table[0][:, TELLING], table[1]), Limits(latency=1e-6), Recipe(steps=10))


@pytest.mark.parametrize("pruning", ["structured", "magnitude"])
def test_pruning_ends_at_the_recipes_widths(table, pruning):
    recipe = replace(compressing(Recipe(steps=400), 4, (12,)), pruning=pruning, head=(6,), rank=4)
    training = train_first(driftlet.from_arrays(*table), recipe)
    concept = training.model.concepts[0]
    assert shapes(concept) == [(12, 32), (4, 12), (6, 4), (4, 6), (4, 32), (32, 4)]
    assert (np.mean(concept.encoder.network.layers[0].weights == 0) >= 0.75) == (pruning == "magnitude")
    assert network_bytes(training.model) == 736
    assert held_out_accuracy(training) > (0.98 if pruning == "structured" else 0.7)
