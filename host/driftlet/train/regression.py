"""Networks whose head gives a number, for a first concept and for later ones."""

from dataclasses import replace

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model import Recipe
from driftlet.model.readout import Readout, rmse
from driftlet.train.clusters import thin
from driftlet.train.networks import Course, Group, Networks

_MOST_ROWS, MOST_EXEMPLARS = 30_000, 512


class _Course(Course):
    def __init__(self, rows: np.ndarray, floor: float, seed: int) -> None:
        count, width = rows.shape
        jitter = rows.std(axis=0) * np.sqrt(width / (count + width)) / 2  # few rows of many features are easily overfit
        super().__init__([Group(0, rows, jitter)], 1, floor, seed)

    def fit_values(self, targets: np.ndarray, recipe: Recipe) -> Networks:
        from driftlet.train.fitting import fit_regression, repeatable

        with repeatable(recipe.seed):
            encoder, head = fit_regression(self._lesson, targets, min(recipe.latent, len(self.centre)), recipe)
        return self._paired(self._quantised(encoder), head, True, encoder)


def fit_values(
    rows: np.ndarray, targets: np.ndarray, held_out: np.ndarray, recipe: Recipe, floor: float
) -> tuple[Networks, Readout]:
    """Learns all but the `held_out` rows, and is scored on those; or on the others, if there are none."""
    taught = np.flatnonzero(~held_out)
    if not len(taught):
        raise DriftletError("There are no values to learn from; give more labels.")
    taught = taught[thin(len(taught), _MOST_ROWS)]
    low, high = np.quantile(targets[taught], [0.01, 0.99])
    reach = 10 * (high - low) or np.inf
    values = targets[taught].clip(low - reach, high + reach)  # a logger's -9999 must not set the scale
    centre, sigma = values.mean(), values.std()
    networks = _Course(rows[taught], floor, recipe.seed).fit_values((values - centre) / (sigma or 1), recipe)
    last = networks.head.layers[-1]
    step = float(sigma * last.output_scale)
    some = thin(len(rows), MOST_EXEMPLARS)
    readout = Readout(float(centre - step * last.output_zero), step, rows[some], targets[some], 0)
    scored = held_out if held_out.any() else taught
    given = readout.values(networks.head.run(networks.encoder.run(rows[scored]))[:, 0])
    return networks, replace(readout, rmse=rmse(given, targets[scored]))
