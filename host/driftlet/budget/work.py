"""How much of each kind of work one window of a model takes. costs.json has the price of each on each CPU."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np

from driftlet.core.trace import padded
from driftlet.model import Concept, Mode, Model
from driftlet.model.features import MAX_SEGMENT, SignalFeatures, TableFeatures
from driftlet.model.network import Network
from driftlet.model.rivals import pack_rivals

Case = Literal["mean", "p95", "drifted"]
"""A usual window; a slow one; and one in an episode, when every stored concept is tried."""
CASES: tuple[Case, ...] = ("mean", "p95", "drifted")
Work = dict[str, float]


def _total(parts: Iterable[Work], share: float = 1) -> Work:
    total: Work = {}
    for part in parts:
        for kind, amount in part.items():
            total[kind] = total.get(kind, 0) + share * amount
    return total


def price(work: Work, prices: dict[str, float]) -> float:
    return sum(prices[kind] * amount for kind, amount in work.items())


def _signal(features: SignalFeatures) -> Work:
    window, channels = features.sensor.window, len(features.sensor.channels)
    length, count = min(window, MAX_SEGMENT), -(-window // MAX_SEGMENT)
    segments = channels * count
    loads = segments * (2 if count > 1 else 1)  # once more, to find the loudest
    checked = sum(map(bool, features.rail_spans))
    return {
        "reading": window * channels,
        "channel": channels,
        f"FFT of {features.fft_size}": segments,
        "gathered reading": loads * length * (segments > 1),
        "summed reading": loads * length,
        "reading past a block of 16": segments * (length % 16),
        "tapered reading": segments * features.edge,
        "unpaired tapered reading": segments * features.edge * ((length | features.edge) & 1),
        "padded reading": segments * (features.fft_size - length),
        "band": segments * len(features.bands) * (count == 1),
        "band of several segments": segments * len(features.bands) * (count > 1),
        "probe for a rail": checked * (window if window <= 48 else 24),
        "mean": len(features.means),
        "reading in a mean": len(features.means) * window,
    }


def _table(features: TableFeatures, rows: np.ndarray) -> Work:
    """A value of 0 takes a short cut, so `rows` show how many of those to expect."""
    zero = features.extract(np.zeros((1, len(features.sensor.channels))))[0]
    nonzero, logarithmic = (rows != zero).mean(axis=0), [column.knee is not None for column in features.columns]
    return {
        "value": len(features.sensor.channels),
        "column": features.count,
        "linear value": float(nonzero.sum() - nonzero[logarithmic].sum()),
        "logarithm": float(nonzero[logarithmic].sum()),
    }


def _network(network: Network) -> Work:
    kinds = ("general", "plain")
    shapes = (layer.form for layer in network.layers)
    return _total(
        {f"{kinds[plain]} layer": 1, f"{kinds[plain]} row": rows, f"{kinds[plain]} product": rows * columns}
        for columns, rows, plain in shapes
    )


def _detector(model: Model, concept: Concept, case: Case) -> Work:
    width = len(padded(concept.modes[0].centroid))
    others = [mode for other in model.resident if other != concept.id for mode in model.concepts[other].modes]
    kin = Counter(mode.class_index for mode in concept.modes)

    def in_mode(mode: Mode) -> Work:
        compared = kin[mode.class_index] * (kin[mode.class_index] > 1)
        rivals = len(pack_rivals(mode, others)) // (4 + 2 * width)
        return _network(mode.factors) | {
            "compared mode": compared,
            "compared feature": compared * width,
            "rival feature": rivals * width,
        }

    modes = [in_mode(mode) for mode in concept.modes]
    if case == "p95":
        modes = [max(modes, key=lambda work: work["compared feature"] + work["rival feature"])]
    own: Work = {
        "concept": 1,
        "checked feature": width,
        "mode": len(concept.modes),
        "latent": concept.encoder.network.outputs,
        "class": concept.head.outputs,
    }
    return _total([own, _network(concept.encoder.network), _network(concept.head), _total(modes, 1 / len(modes))])


def work_of(model: Model, case: Case) -> Work:
    """In the latest concept, with its modes taken as equally common."""
    features, active = model.features, model.concepts[model.resident[-1]]
    if isinstance(features, SignalFeatures):
        making = _signal(features)
    else:
        assert isinstance(features, TableFeatures)
        making = _table(features, np.vstack([mode.exemplars for mode in active.modes]))
    running = [model.concepts[concept_id] for concept_id in model.resident] if case == "drifted" else [active]
    own: Work = {"window": 1, "feature": features.count, "hashed feature": features.count * model.settings.distinct}
    return _total([own, making, *(_detector(model, concept, case) for concept in running)])
