"""A node's stand-in: one model for its own readings and its neighbours', from its own data and their summaries."""

import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model import Model
from driftlet.model.compact import Labelled, Summary
from driftlet.model.compact.labelled import to_features
from driftlet.model.features import Features, TableFeatures, features_from_json
from driftlet.model.readout import rmse
from driftlet.train.clusters import thin
from driftlet.train.compact import compress
from driftlet.train.examples import FEWEST_WINDOWS, Examples
from driftlet.train.first import train_on

_HEADER = struct.Struct("<2sBI")
_MAGIC, _VERSION = b"DN", 1
_MOST_SETTINGS = 1 << 20
_FEWEST_ROWS = 8000
"""Training blurs few rows with noise as wide as their mode, and here a mode may span several nodes."""
_AROUND = 8
_CLUSTERS = 12
"""Of a class, that a report has room for by default."""


@dataclass(frozen=True, eq=False)
class Neighbour:
    """What a node tells the others: a summary, and the feature settings that give its numbers their meaning."""

    features: Features
    summary: Summary

    def to_bytes(self) -> bytes:
        settings = zlib.compress(json.dumps(self.features.to_json(), separators=(",", ":")).encode())
        return _HEADER.pack(_MAGIC, _VERSION, len(settings)) + settings + self.summary.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            magic, version, size = _HEADER.unpack_from(data)
            if magic == _MAGIC and version > _VERSION:
                raise DriftletError("The neighbour's report is from a later release; upgrade driftlet.")
            rest, inflater = data[_HEADER.size :], zlib.decompressobj()
            features = features_from_json(json.loads(inflater.decompress(rest[:size], _MOST_SETTINGS)))
            summary = Summary.from_bytes(rest[size:])
            if magic != _MAGIC or not inflater.eof or features.count != summary.features:
                raise ValueError
        except (ValueError, KeyError, TypeError, struct.error, zlib.error) as error:
            raise DriftletError("The neighbour's report is damaged; have it sent again.") from error
        return cls(features, summary)

    def rows_for(self, model: Model) -> Labelled:
        """Rows like the neighbour's, in the model's features."""
        data = self.summary.restore()
        theirs = None if data.targets is None else str(data.labels[0])
        if theirs != model.target:
            raise DriftletError(
                f"The neighbour predicts {theirs or 'classes'}, and this node {model.target or 'classes'}; "
                "pair nodes that do the same job."
            )
        return replace(data, rows=convert(data.rows, self.features, model.features))


class Change(NamedTuple):
    """A stand-in's error on a neighbour: the share of wrong classes, or the RMSE in sigmas of the target."""

    before: float
    now: float
    exceeded: bool


def convert(rows: np.ndarray, source: Features, wanted: Features) -> np.ndarray:
    """One node's features as another's. Each node scales a table's columns, or a signal's counts, in its own way."""
    if source == wanted:
        return rows
    ours, theirs = wanted.sensor, source.sensor
    if replace(theirs, counts_per_unit=ours.counts_per_unit) == ours:
        if isinstance(source, TableFeatures) and set(getattr(wanted, "places", ())) <= set(source.places):
            values = np.zeros((len(rows), len(ours.channels)), np.float32)
            for place, column, features in zip(source.places, source.columns, rows.T, strict=True):
                values[:, place] = column.values(features)
            return wanted.extract(values)[0]
        alike = all(getattr(source, name, 0) == getattr(wanted, name, 1) for name in ("bands", "edge", "means"))
        if alike and ours.counts_per_unit == theirs.counts_per_unit:
            return rows
        if alike and ours.counts_per_unit and theirs.counts_per_unit and not getattr(source, "means", ()):
            return to_features(rows + 512 * np.log2(ours.counts_per_unit / theirs.counts_per_unit))
    raise DriftletError("The neighbour has other channels, units, windows or features; pair nodes of one kind.")


def own_data(model: Model) -> Labelled:
    """The exemplars of the concept that was last in use."""
    concept = model.concepts[model.resident[-1]]
    if readout := concept.readout:
        return Labelled(readout.rows, np.full(len(readout.rows), model.classes[0]), readout.targets)
    return Labelled.join(
        [Labelled(m.exemplars, np.full(len(m.exemplars), model.classes[m.class_index])) for m in concept.modes]
    )


def report(model: Model, data: Labelled | None = None, method: str = "ecg", size: int | None = None) -> Neighbour:
    """What this node tells its neighbours: a summary of `data`, or else of its exemplars, in about `size` bytes."""
    data = own_data(model) if data is None else data
    size = size or len(np.unique(data.labels)) * (64 + _CLUSTERS * (2 * model.features.count + 4))
    return Neighbour(model.features, compress(data, method, size))


def answers(model: Model, rows: np.ndarray) -> np.ndarray:
    """The class name of each row of features, or its value, by the concept that was last in use."""
    concept = model.concepts[model.resident[-1]]
    return concept.predict(rows) if model.target else np.array(model.classes)[concept.classify(rows)]


def _uncontradicted(own: Labelled, theirs: Labelled) -> Labelled:
    """The node's rows, less those that lie among its neighbours' and have another answer."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=min(_AROUND, len(theirs))).fit(theirs.rows)
    reach = np.quantile(index.kneighbors(theirs.rows[thin(len(theirs), 500)])[0][:, -1], 0.95)
    distances, nearest = index.kneighbors(own.rows)
    if own.targets is None or theirs.targets is None:
        agree = (theirs.labels[nearest] == own.labels[:, None]).any(axis=1)
    else:
        around = theirs.targets[nearest]
        agree = np.abs(own.targets - around.mean(axis=1)) <= 2 * around.std(axis=1)
    return own[agree | (distances[:, 0] > reach)]


def build_stand_in(own: Model, neighbours: Sequence[Neighbour], data: Labelled | None = None) -> Model:
    """The paper's enhanced model. It is an ordinary model, with the feature settings of `own`.

    `data` is the node's own, by default its exemplars. Every node weighs the same, however many rows it had. Where the
    node and a neighbour answer the same readings differently, the neighbour wins: the node has its own model too.
    """
    data, parts = own_data(own) if data is None else data, [neighbour.rows_for(own) for neighbour in neighbours]
    if len(data := _uncontradicted(data, Labelled.join(parts)) if parts else data):
        parts.append(data)
    most = max(_FEWEST_ROWS // len(parts), *map(len, parts))
    pool = Labelled.join([part[np.resize(np.arange(len(part)), most)] for part in parts])
    members = [np.flatnonzero(pool.labels == name) for name in np.unique(pool.labels)]
    order = np.concatenate([np.resize(rows, max(len(rows), FEWEST_WINDOWS)) for rows in members])
    pool = pool[np.random.default_rng(0).permutation(order)]  # or the rows held out would all be the last node's
    present, classes = np.unique(pool.labels, return_inverse=True)
    examples = Examples(pool.rows, classes, tuple(present.tolist()), (), pool.targets)
    head = tuple(min(width * min(len(parts), 4), 1024) for width in own.recipe.head)
    model = train_on(examples, own.features, replace(own.recipe, head=head), own.settings).model
    return replace(model, settings=replace(model.settings, distinct=False))


def neighbour_drift(stand_in: Model, before: Neighbour, now: Neighbour, tolerance: float = 0.05) -> Change:
    """Whether the stand-in, which was built from `before`, does worse on `now` by more than `tolerance`."""
    old, new = before.rows_for(stand_in), now.rows_for(stand_in)

    def error(data: Labelled) -> float:
        given = answers(stand_in, data.rows)
        if data.targets is None:
            return float(np.mean(given != data.labels))
        known = own_data(stand_in).targets
        assert known is not None
        return rmse(given, data.targets) / (float(known.std()) or 1)

    errors = error(old), error(new)
    return Change(*errors, errors[1] - errors[0] > tolerance)
