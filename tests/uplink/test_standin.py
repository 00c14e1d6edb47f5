from dataclasses import replace

import numpy as np
import pytest

import driftlet
from driftlet.fleet.standin import Neighbour, answers, build_stand_in, convert, neighbour_drift, own_data, report
from driftlet.model.compact import Labelled
from driftlet.model.features import fit_features
from driftlet.train.compact import compress
from support.gauges import rings, weather
from support.machines import hum


def served(model, x):
    return answers(model, model.features.extract(x)[0])


def heard(x, labels, targets=None, **reading):
    """The report of a node with a scaling of its own, as it arrives."""
    features = fit_features(driftlet.from_arrays(x, **reading))
    summary = compress(Labelled(features.extract(x)[0], labels, targets), size=400)
    return Neighbour.from_bytes(Neighbour(features, summary).to_bytes())


def test_a_stand_in_serves_both_nodes_and_notices_swapped_labels():
    own, (x, y) = driftlet.fit(*rings(600), window=1), rings(600, 1, centre=8)
    before = heard(x, y)
    stand_in = build_stand_in(own, [before])
    assert np.mean(served(own, x) == y) < 0.7
    for centre in (0, 8):
        fresh, truth = rings(300, 2, centre)
        assert np.mean(served(stand_in, fresh) == truth) > 0.93
    assert not neighbour_drift(stand_in, before, heard(*rings(600, 3, centre=8))).exceeded
    assert neighbour_drift(stand_in, before, heard(x, np.where(y == "inner", "outer", "inner"))).exceeded
    assert set(report(own).summary.counts) == {"inner", "outer"}


def test_the_neighbour_wins_where_the_nodes_disagree(humidity_model):
    x, y = weather(600, 1, wetter=20)
    stand_in = build_stand_in(
        humidity_model, [heard(x, np.full(600, "humidity"), y, channels=["temperature", "pressure"])]
    )
    assert np.median(np.abs(served(stand_in, x) - y)) < 2


def test_a_regression_has_a_stand_in_too(humidity_model):
    def neighbour(seed, wetter):
        x, y = weather(600, seed, warmer=20, wetter=wetter)
        return heard(x, np.full(600, "humidity"), y, channels=["temperature", "pressure"])

    stand_in, (x, y) = build_stand_in(humidity_model, [neighbour(1, 20)]), weather(300, 2, warmer=20, wetter=20)
    assert np.abs(served(stand_in, x) - y).mean() < 1.5 < np.abs(served(humidity_model, x) - y).mean()
    assert not neighbour_drift(stand_in, neighbour(1, 20), neighbour(3, 20)).exceeded
    assert neighbour_drift(stand_in, neighbour(1, 20), neighbour(3, 25)).exceeded
    with pytest.raises(driftlet.DriftletError, match="same job"):
        build_stand_in(humidity_model, [heard(*rings(100))])
    other = Labelled(own_data(humidity_model).rows, np.full(512, "humidity"), own_data(humidity_model).targets)
    with pytest.raises(driftlet.DriftletError, match="other channels"):
        build_stand_in(humidity_model, [replace(report(humidity_model, other), features=heard(*rings(100)).features)])


@pytest.mark.parametrize("x", [np.random.default_rng(0).lognormal(0, 2, (300, 2)), hum(50) / 1000], ids=["log", "hum"])
def test_features_convert_between_nodes_scalings(x):
    recordings = [driftlet.from_arrays(x), driftlet.from_arrays(x, like=driftlet.from_arrays(8 * x).sensor)]
    theirs, ours = fit_features(recordings[0]), fit_features(driftlet.from_arrays(8 * x))
    sent, true = (f.extract(r.load().windows)[0] for f, r in zip((theirs, ours), recordings, strict=True))
    assert np.abs(convert(sent, theirs, ours) - true).mean() < 8 < np.abs(sent - true).mean()


def test_a_damaged_report_is_refused():
    sent = heard(*rings(100)).to_bytes()
    for damaged in (b"", sent[:30], b"XX" + sent[2:], sent[:12] + b"?" + sent[13:]):
        with pytest.raises(driftlet.DriftletError, match="damaged"):
            Neighbour.from_bytes(damaged)
