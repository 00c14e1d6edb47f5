"""Models of random shapes. Their modes are all alike, so that untrained networks raise no drift."""

from dataclasses import replace

import numpy as np

from driftlet.model import Model, Recipe, Settings
from driftlet.model.features import Features, TableFeatures, fit_features
from driftlet.model.network import Network
from driftlet.train.first import assemble
from driftlet.train.modes import fit_mode
from driftlet.train.networks import Course, Group
from driftlet.train.sizes import sizes_for
from support.kernels import counts, recording_of

_TRAINING, _QUIET, _CHANGED = 160, 48, 16


def _spread(random: np.random.Generator, least: int, most: int) -> int:
    return round(float(np.exp(random.uniform(np.log(least), np.log(most)))))


def _signal(random: np.random.Generator) -> tuple[Features, np.ndarray, np.ndarray]:
    window = _spread(random, 12, 2600) if random.random() < 0.6 else 2 ** int(random.integers(4, 12))
    channels = int(random.choice([1, 1, 1, 2, 3, 6][: 4 if window > 1024 else 6]))
    windows = counts(random.normal(200, 500, (_TRAINING + _QUIET, window, channels)))
    features = fit_features(recording_of(windows), bands=_spread(random, 4, 128), means=random.random() < 0.25)
    return features, windows, windows[:_CHANGED] * np.int16(8)


def _table(random: np.random.Generator) -> tuple[Features, np.ndarray, np.ndarray]:
    columns = _spread(random, 2, 400)
    rows = random.normal(size=(_TRAINING + _QUIET, columns))
    rows = np.where(random.random(columns) < random.random(), np.exp(2 * rows), rows + 10)
    rows = (rows * (random.random(rows.shape) < random.choice([0.3, 1, 1]))).astype(np.float32)
    features = fit_features(recording_of(rows))
    assert isinstance(features, TableFeatures)
    if random.random() < 0.3:
        kept = tuple(range(0, columns, int(random.integers(2, 6))))
        features = replace(features, columns=tuple(features.columns[place] for place in kept), kept=kept)
    return features, rows, rows[:_CHANGED] * 1000


def _per_row(network: Network) -> Network:
    """As an imported network may be."""
    return Network(
        tuple(
            replace(layer, weight_scale=(*np.resize(layer.weight_scale, len(layer.bias)),)) for layer in network.layers
        )
    )


def random_job(seed: int) -> tuple[Model, np.ndarray, np.ndarray]:
    """A model, windows that it takes as normal, and windows that raise drift."""
    random = np.random.default_rng(seed)
    features, windows, changed = (_table if seed % 3 == 0 else _signal)(random)
    rows, sizes = features.extract(windows[:_TRAINING])[0], sizes_for(features.sensor)
    mode = fit_mode(0, rows, np.ones(len(rows), bool), None, sizes)
    classes, modes_a_class = _spread(random, 1, 10), int(random.choice([1, 1, 2, 4]))
    hidden, head = (tuple(_spread(random, 4, 96) for _ in range(random.integers(3))) for _ in range(2))
    recipe = Recipe(hidden=hidden, latent=min(_spread(random, 2, 16), features.count), head=head)
    networks = Course([Group.of(mode, rows)], classes, sizes.floor, seed).untrained(recipe)
    encoder = networks.encoder
    if random.random() < 0.2:
        encoder = replace(encoder, network=_per_row(encoder.network))
    concepts = []
    for concept_id in range(random.choice([1, 1, 2, 4])):
        shift = np.int16(-600 * concept_id)
        moved = replace(mode, exemplars=mode.exemplars + shift, centroid=mode.centroid + shift)
        modes = [replace(moved, class_index=index) for index in range(classes) for _ in range(modes_a_class)]
        concepts.append(assemble(concept_id, encoder, networks.head, modes))
    settings = Settings(distinct=features.sensor.kind == "table" and features.count > 8 and random.random() < 0.5)
    resident = tuple(reversed(range(len(concepts))))
    model = Model(features, tuple(map(str, range(classes))), tuple(concepts), resident, settings)
    return model, windows[_TRAINING:], changed
