"""Profiles from a device: what it counted, as plain data that can be stored and merged."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from driftlet.data.source import numbered_channels
from driftlet.device import Info
from driftlet.device.profile import CHANNELS, CLASSES, LATENT_CENTRES, LATENTS, LEVELS, Counts, level_centres
from driftlet.health.profiles import OTHERS, Column, History
from driftlet.model import Model
from driftlet.model.concept import Encoder
from driftlet.model.features import SignalFeatures

Profile = dict[str, list[Any]]
"""Counts by "unusable", "class NAME", "levels SCALE" and "latents ENCODER". Only the same key is ever added up."""

_SURE_LATENTS = 4
"""Of a model that the host does not know: the core works out at least so many."""
_MOST_ENCODERS = 4
_UNITS = {"signal": ("dB", 3.0103 / 256, 1.0), "table": ("sigma", 1 / 256, 0.25)}
"""The unit, a feature unit in it, and the smallest change that matters."""


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:8]


def _encoder_key(encoder: Encoder) -> str:
    """Concepts and versions often share an encoder, and then its history goes on."""
    return f"latents {_digest(encoder.centre.tobytes(), encoder.gain.tobytes(), encoder.network.pack())}"


@dataclass(frozen=True)
class Scale:
    """What a device's levels mean."""

    kind: str
    channels: Sequence[str]
    key: str

    @classmethod
    def of(cls, info: Info, model: Model | None) -> Self:
        if not model:
            return cls(info.kind, list(numbered_channels(info.channels)), f"levels {info.model_crc:08x}")
        features = model.features  # a table's may leave columns out
        names = model.sensor.channels if info.kind == "signal" else map(features.describe, range(features.count))
        return cls(info.kind, list(names), f"levels {_digest(features.pack())}")


def profile_of(counts: Counts, scale: Scale | None, classes: Sequence[str], encoder: Encoder | None) -> Profile:
    """With no `scale`, the levels are left out."""
    profile: Profile = {"unusable": [counts.faulty, counts.missing]}
    for index in np.flatnonzero(counts.classes).tolist():
        name = classes[index] if index < len(classes) else f"number {index}"
        profile[f"class {name if index < CLASSES - 1 else OTHERS}"] = [int(counts.classes[index])]
    if scale and counts.levels.any():
        profile[scale.key] = counts.levels.tolist()
    if counts.latents.any():
        key = _encoder_key(encoder) if encoder else f"latents {counts.encoder:08x}"
        profile[key] = counts.latents[: encoder.network.outputs if encoder else _SURE_LATENTS].tolist()
    return profile


def merge(first: Profile, second: Profile) -> Profile:
    return {key: np.add(first.get(key, 0), second.get(key, 0)).tolist() for key in first | second}


def share_out(profile: Profile, weights: Sequence[float]) -> list[Profile]:
    """Into whole counts, in proportion to `weights`, that merge to the same profile again."""
    marks = np.cumsum([0, *weights]) / np.cumsum(weights)[-1]
    parts = {key: np.diff(np.rint(np.multiply.outer(marks, each)).astype(int), axis=0) for key, each in profile.items()}
    return [{key: each[at].tolist() for key, each in parts.items()} for at in range(len(weights))]


def _gather(profiles: Mapping[int, Profile], count: int) -> dict[str, np.ndarray]:
    """Each key's counts for every period, the most recently seen key last."""
    arrays: dict[str, np.ndarray] = {}
    for period in sorted(profiles):
        for key, counts in profiles[period].items():
            array = arrays.pop(key) if key in arrays else np.zeros((count, *np.shape(counts)), np.int64)
            array[period], arrays[key] = counts, array
    return arrays


def _level_columns(scale: Scale, levels: np.ndarray) -> list[Column]:
    unit, size, least = _UNITS[scale.kind]
    centres = level_centres(scale.kind, len(scale.channels)) * size
    return [
        Column(f"{name} level", tuple(centres.tolist()), counts, sums=counts @ centres, unit=unit, least=least)
        for name, counts in zip(scale.channels, levels.swapaxes(0, 1), strict=False)
    ]


def _latent_columns(key: str, latents: np.ndarray) -> list[Column]:
    bins, encoder = tuple(LATENT_CENTRES.astype(float).tolist()), key.split()[1][:4]
    return [Column(f"latent {at} #{encoder}", bins, counts) for at, counts in enumerate(latents.swapaxes(0, 1), 1)]


def device_history(
    name: str, scale: Scale, profiles: Mapping[int, Profile], edges: pd.DatetimeIndex, length: int
) -> History:
    """From the profiles of the periods that have any, by number. The last period is still going on."""
    count = len(edges) - 1
    arrays = _gather(profiles, count)
    names = sorted(key for key in arrays if key.startswith("class "))
    classes = np.hstack([np.zeros((count, 0), np.int64), *(arrays[key] for key in names)])
    usable, unusable = classes.sum(axis=1), arrays.get("unusable", classes[:, :0]).sum(axis=1)
    columns = _level_columns(scale, arrays[scale.key]) if scale.key in arrays else []
    if names:
        columns.append(Column("class", tuple(key.removeprefix("class ") for key in names), classes))
    columns.append(Column("the readings", ("usable",), usable[:, None], missing=unusable))
    for key in [key for key in arrays if key.startswith("latents ")][-_MOST_ENCODERS:]:
        # An encoder that ran for only some hours saw only a part of the daily cycle.
        mostly = arrays[key][:, 0].sum(axis=1) >= 0.8 * usable
        columns += _latent_columns(key, arrays[key] * mostly[:, None, None]) if mostly[usable > 0].any() else []
    rows, partial = usable + unusable, np.arange(count) == count - 1
    partial[0] |= rows[0] < 0.9 * np.quantile(rows, 0.75)
    return History(name, edges, length, rows, partial, tuple(columns), noun="windows")


def _binned(values: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(1, columns, bins), as the core's dither fills them on average."""
    near = 1 - np.abs(values.clip(centres[0], centres[-1])[:, :, None] - centres) / (centres[1] - centres[0])
    return np.tensordot(weights, near.clip(0), 1)[None]


def training_reference(history: History, model: Model, concept_id: int, scale: Scale) -> History:
    """A concept's labelled exemplars as one profile, with the classes weighted as the device has met them."""
    concept, seen = model.concepts[concept_id], history.column("class")
    rows = np.concatenate([mode.exemplars for mode in concept.modes])
    classes = np.repeat([mode.class_index for mode in concept.modes], [len(mode.exemplars) for mode in concept.modes])
    met = dict(zip(seen.bins, seen.counts.sum(axis=0), strict=True)) if seen else {}
    weights = np.array([met.get(name, 0) + 1e-9 for name in model.classes])[classes] / np.bincount(classes)[classes]
    weights *= weights.sum() / (weights @ weights)  # they add up to the windows that they are worth
    channels, centres = len(scale.channels), level_centres(scale.kind, len(scale.channels))
    bands = len(model.features.bands) if isinstance(model.features, SignalFeatures) else 1
    probes = len(centres) * 16 // LEVELS
    places = bands * np.arange(min(channels, CHANNELS))[:, None] + np.arange(probes) * bands // probes
    latents = _binned(concept.encoder.run(rows)[:, :LATENTS].astype(float), LATENT_CENTRES, weights)
    columns = _level_columns(scale, _binned(rows[:, places].mean(axis=2), centres, weights))
    columns += _latent_columns(_encoder_key(concept.encoder), latents)
    return History("training", history.edges[:2], history.length, np.array([len(rows)]), np.array([False]), (*columns,))
