"""Drift detection for a user's own classifier: its network becomes a model's first concept, unchanged."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftlet.data import UNLABELLED, Batch, Recording
from driftlet.errors import DriftletError
from driftlet.model import Encoder, Model, Settings
from driftlet.model.columns import SIGMA, Column
from driftlet.model.features import MAX_FEATURES, TableFeatures
from driftlet.model.network import Layer, Network
from driftlet.train.class_order import name_outputs
from driftlet.train.examples import FEWEST_WINDOWS, Examples, read_examples
from driftlet.train.first import Training, assemble, find_modes, settings_for
from driftlet.train.imported import from_keras, from_tflite
from driftlet.train.networks import Networks
from driftlet.train.sensitivity import smallest_changes

_GAIN_ONE = 2**14
_DIVISIONS = np.array(
    [
        k
        for k in range(1, 129)
        if _GAIN_ONE % k == 0 or (k % 2 and 257 * abs(k * round(_GAIN_ONE / k) - _GAIN_ONE) * k < _GAIN_ONE)
    ]
)
"""Feature units to one step of the network's input, for which the core's gain rounds every value to the right step."""
_MOST_CLIPPED = 0.1


class _OwnNetworks(Networks):
    def classify_in_float(self, features: np.ndarray) -> np.ndarray:
        """With the int8 weights, which are all that there are, and nothing rounded on the way."""
        layers = (*self.encoder.network.layers, *self.head.layers)
        steps = (features - self.encoder.centre.astype(float)) * self.encoder.gain / _GAIN_ONE
        values = layers[0].input_scale * (steps - layers[0].input_zero)
        for layer in layers:
            sums = values @ layer.weights.T + layer.input_scale * layer.bias
            values = (sums * np.asarray(layer.weight_scale)).clip(0 if layer.relu else None)
        return values.argmax(axis=1)


def read_network(path: str | os.PathLike[str], recording: Recording) -> Network:
    """From an int8 `.tflite`, or from a Keras model, which is converted on the recording's rows."""
    path = Path(path)
    if path.suffix.lower() not in (".keras", ".h5", ".hdf5"):
        return from_tflite(path.read_bytes())
    path.stat()  # says that it is missing, without the wait for TensorFlow
    return from_keras(path, _usable(_rows(recording)))


def _rows(recording: Recording) -> Batch:
    if recording.sensor.kind != "table":
        raise DriftletError("The data must be a table: one row for each input of the network, one column a value.")
    return recording.load()


def _is_usable(batch: Batch) -> np.ndarray:
    return ~batch.missing & np.isfinite(batch.windows).all(axis=1)


def _usable(batch: Batch) -> np.ndarray:
    if not (usable := _is_usable(batch)).any():
        raise DriftletError("The data has no complete row; check it with `driftlet inspect`.")
    return batch.windows[usable]


def _on_grid(rows: np.ndarray, first: Layer) -> tuple[tuple[Column, ...], np.ndarray, np.ndarray]:
    """Columns, and the encoder's centre and gain, that together round as the network's own quantiser does.

    Rounding twice differs from rounding once, unless the features are a finer grid on the network's own: so a step
    is split into a whole number of units, the nearest to what makes 256 of them a sigma.
    """
    step, zero = first.input_scale, first.input_zero
    middles = (np.rint(rows.mean(axis=0, dtype=float) / step) + zero).clip(-128, 127)
    ideal = SIGMA * step / np.maximum(rows.std(axis=0, dtype=float), step)
    divisions = _DIVISIONS[np.abs(np.log(ideal[:, None] / _DIVISIONS)).argmin(axis=1)]
    # An even division would put the border between two steps on a unit, so its units are moved by half of one.
    centres = step * (middles - zero + (divisions % 2 == 0) / (2 * divisions))
    columns = tuple(map(Column, centres.tolist(), (SIGMA * step / divisions).tolist(), strict=True))
    return columns, (-middles * divisions).astype(np.int16), np.rint(_GAIN_ONE / divisions).astype(np.int16)


def _split(network: Network) -> tuple[Network, Network]:
    """All but the last layer, and the last. A single layer is the encoder, and its head changes nothing."""
    *body, last = network.layers
    if body:
        return Network(tuple(body)), Network((last,))
    scale, zero, count = last.output_scale, last.output_zero, network.outputs
    same = Layer(np.eye(count, dtype=np.int8), np.zeros(count, np.int32), scale, zero, 1.0, scale, zero, relu=False)
    return network, Network((same,))


def _check_inputs(rows: np.ndarray, channels: Sequence[str], network: Network) -> list[str]:
    if len(channels) != network.inputs or network.inputs > MAX_FEATURES:
        raise DriftletError(
            f"The network takes {network.inputs:,} values, and the data has {len(channels):,} columns "
            f"({', '.join(channels[:8])}{', ...' * (len(channels) > 8)}). Give its inputs in their order, at most "
            f"{MAX_FEATURES:,}, with --channels."
        )
    first = network.layers[0]
    low, high = (first.input_scale * (end - first.input_zero) for end in (-128.5, 127.5))
    clipped = np.mean((rows < low) | (rows > high), axis=0)
    worst = channels[int(clipped.argmax())]
    words = f"{clipped.max():.0%} of {worst} lies outside the network's range, {low:.3g} to {high:.3g}"
    if clipped.mean() > _MOST_CLIPPED or clipped.max() > 0.5:
        raise DriftletError(f"{words}. Give the values as the network takes them, after any scaling of your own.")
    return [f"{words}."] if clipped.max() > 0.01 else []


def adopt(
    network: Network,
    recording: Recording,
    classes: Sequence[str] | None = None,
    settings: Settings | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> Training:
    """A model that classifies as `network` does. `recording` holds rows of its float input, with or without labels.

    `classes` names its outputs in order. Without it, the labels name them.
    """
    batch = _rows(recording)
    rows = _usable(batch)
    notes = _check_inputs(rows, recording.sensor.channels, network)
    columns, centre, gain = _on_grid(rows, network.layers[0])
    features, (body, head) = TableFeatures(recording.sensor, columns), _split(network)
    networks = _OwnNetworks(Encoder(centre, gain, body), head, False, None, [])

    progress("Running the network")
    usable = _is_usable(batch)
    predicted, labels = networks.classify(features.extract(rows)[0]), batch.labels[usable]
    known = labels != UNLABELLED
    names = name_outputs(network.outputs, predicted[known], labels[known], classes)
    if not known.any():
        labels = np.array(names)[predicted]
        notes.append("The data has no labels, so each row is taken to be of the class that the network gives it.")
    rare = [name for name in names if np.count_nonzero(labels == name) < FEWEST_WINDOWS]
    if len(rare) == len(names):
        raise DriftletError(f"No class has {FEWEST_WINDOWS} usable rows; give more data.")
    if rare:
        notes.append(
            f"Under {FEWEST_WINDOWS} rows are of {', '.join(rare)}. Such a class raises drift until it is labelled."
        )
    kept = ~np.isin(labels, rare)
    chosen = Batch(rows[kept], labels[kept], np.zeros(np.count_nonzero(kept), bool))
    seen = read_examples(Recording(recording.sensor, len(chosen.labels), lambda: iter([chosen])), features)
    if incomplete := np.count_nonzero(~usable):
        notes.append(f"Left out {incomplete:,} rows in which a value was missing.")

    progress("Finding modes, and calibrating their limits")
    modes, owners = find_modes(seen, features)
    outputs = np.array([names.index(name) for name in seen.names])
    modes = [replace(mode, class_index=int(outputs[mode.class_index])) for mode in modes]
    examples = Examples(seen.rows, outputs[seen.classes], names, (*seen.notes, *notes))
    concept = assemble(0, networks.encoder, head, modes)
    model = Model(features, names, (concept,), settings=settings_for(examples, features, settings or Settings()))
    return Training(model, examples, owners, np.ones(len(owners), bool), networks, smallest_changes(model, concept))
