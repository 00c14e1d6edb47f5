"""Training a model's first concept."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from driftlet.data import Recording
from driftlet.model import Concept, Encoder, Mode, Model, Recipe, Settings
from driftlet.model.concept import MAX_MODES
from driftlet.model.features import Features, fit_features
from driftlet.model.network import Network
from driftlet.train.calibrate import fit_latent
from driftlet.train.examples import FEWEST_WINDOWS, Examples, read_examples
from driftlet.train.modes import fit_first_modes, mark_idle
from driftlet.train.networks import Group, Networks, fit_networks
from driftlet.train.regression import fit_values
from driftlet.train.sensitivity import smallest_changes
from driftlet.train.sizes import mode_sizes, sizes_for

HELD_OUT = 0.2
"""The last of each mode, in time order. The networks never see it."""


@dataclass(frozen=True)
class Training:
    """A model, and what is needed to judge it."""

    model: Model
    examples: Examples
    modes: np.ndarray
    """Each example's mode, or -1 for a stray one."""
    held_out: np.ndarray
    networks: Networks
    smallest_changes: list[float]
    """For each mode, in feature units."""


def assemble(concept_id: int, encoder: Encoder, head: Network, modes: list[Mode]) -> Concept:
    """A concept, with its modes placed in its latent."""
    return Concept(concept_id, encoder, head, tuple(replace(mode, latent=fit_latent(mode, encoder)) for mode in modes))


def find_modes(examples: Examples, features: Features, rank: int = Recipe.rank) -> tuple[list[Mode], np.ndarray]:
    """The calibrated modes of every class, and each example's mode, or -1."""
    modes: list[Mode] = []
    owners = np.full(len(examples.rows), -1)
    for class_index, name in enumerate(examples.names):
        inside = examples.classes == class_index
        room = MAX_MODES - len(modes) - (len(examples.names) - 1 - class_index)  # each later class needs one
        found, clusters = fit_first_modes(
            class_index, examples.rows[inside], FEWEST_WINDOWS, room, mode_sizes(features, rank)
        )
        owners[inside] = np.where(clusters < 0, -1, clusters + len(modes))
        modes += mark_idle(name, found, clusters) if features.sensor.kind == "signal" else found
    return modes, owners


def settings_for(examples: Examples, features: Features, settings: Settings) -> Settings:
    repeats = np.mean((examples.rows[1:] == examples.rows[:-1]).all(axis=1))
    return replace(settings, distinct=features.sensor.kind == "table" and bool(repeats < 0.001))


def last_of_each(owners: np.ndarray, share: float) -> np.ndarray:
    """Whether each example is among the last `share` of its mode."""
    last = np.zeros(len(owners), bool)
    for number in range(owners.max() + 1):
        rows = np.flatnonzero(owners == number)
        last[rows[len(rows) - int(share * len(rows)) :]] = True
    return last


def groups_of(examples: Examples, modes: list[Mode], owners: np.ndarray, taught: np.ndarray) -> list[Group]:
    """The `taught` examples of each mode that has any."""
    groups = []
    for number, mode in enumerate(modes):
        share = np.sum(owners == number) / np.sum(examples.classes == mode.class_index)
        if len(rows := examples.rows[(owners == number) & taught]):
            groups.append(Group.of(mode, rows, 1 + share))
    return groups


def train_first(
    recording: Recording,
    recipe: Recipe | None = None,
    settings: Settings | None = None,
    features: Features | None = None,
    progress: Callable[[str], object] = lambda stage: None,
    target: str | None = None,
) -> Training:
    """With a `target`, the recording's labels are its values, and the model is a regression."""
    progress("Making features")
    features = features or fit_features(recording)
    return train_on(read_examples(recording, features, target), features, recipe or Recipe(), settings, progress)


def train_on(
    examples: Examples,
    features: Features,
    recipe: Recipe,
    settings: Settings | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> Training:
    progress("Finding modes, and calibrating their limits")
    modes, owners = find_modes(examples, features, recipe.rank)

    held_out = last_of_each(owners, HELD_OUT)
    floor, readout = sizes_for(features.sensor).floor, None
    if examples.targets is None:
        groups = groups_of(examples, modes, owners, ~held_out)
        networks = fit_networks(groups, len(examples.names), recipe, floor, progress=progress)
    else:
        progress("Training the encoder and the head")
        rows, targets, last = examples.rows[owners >= 0], examples.targets[owners >= 0], held_out[owners >= 0]
        error = fit_values(rows, targets, last, recipe, floor)[1].rmse
        # The last windows may reach values that no others do, so the networks that are kept learn them too.
        networks, readout = fit_values(rows, targets, np.zeros_like(last), recipe, floor)
        readout = replace(readout, rmse=error)

    progress("Measuring the smallest change that it can detect")
    concept = replace(assemble(0, networks.encoder, networks.head, modes), readout=readout)
    settings = settings_for(examples, features, settings or Settings())
    model = Model(features, examples.names, (concept,), settings=settings, recipe=recipe)
    return Training(model, examples, owners, held_out, networks, smallest_changes(model, concept))
