"""Samples to learn from, where a device sent only centroids and spreads."""

from dataclasses import replace

import numpy as np

from driftlet.device import Sample
from driftlet.model import Model
from driftlet.model.compact.labelled import to_features
from driftlet.train.modes import nearest_mode


def drawn(sample: Sample, model: Model) -> Sample:
    """A window that the sample's cluster might have held; or the sample itself, if it is a real window.

    A summary does not say which features move together, and limits fitted without that would raise false alarms. So
    the deviation is that of one of the first concept's exemplars, scaled to the cluster's spread.
    """
    mode = nearest_mode(sample.features, model.concepts[0].modes) if sample.spread is not None else None
    if mode is None or sample.spread is None:
        return sample
    random, sigma = np.random.default_rng(sample.index), mode.exemplars.std(axis=0)
    lent = (random.choice(mode.exemplars) - mode.exemplars.mean(axis=0)) / np.maximum(sigma, 1)
    deviation = np.where(sigma < 1, random.standard_normal(len(sigma)), lent)
    return replace(sample, features=to_features(sample.features + sample.spread * deviation), spread=None)
