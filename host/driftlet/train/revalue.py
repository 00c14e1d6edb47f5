"""Retraining a regression, from the windows of an episode, of which a few have a true value."""

from dataclasses import replace

import numpy as np

from driftlet.model import Model
from driftlet.model.readout import rmse
from driftlet.train.clusters import thin
from driftlet.train.first import assemble
from driftlet.train.regression import MOST_EXEMPLARS, fit_values
from driftlet.train.retrain import Proposal, place, proposing
from driftlet.train.sizes import sizes_for

_AS_GOOD = 1.25
"""Times a concept's own RMSE."""


def revalue(model: Model, active_id: int, rows: np.ndarray, targets: np.ndarray, held_out: np.ndarray) -> Proposal:
    """As `retrain`, with NaN for a row that has no value. Networks that still give the right values are kept."""
    active, labelled = model.concepts[active_id], ~np.isnan(targets)
    assert active.readout
    concept_id, modes = place(model, active_id, rows, np.where(labelled, 0, -1))
    rows, targets, held_out, old = rows[labelled], targets[labelled], held_out[labelled], active.readout
    still_right = rmse(active.predict(rows[~held_out]), targets[~held_out]) <= _AS_GOOD * old.rmse
    if concept_id == active_id:
        # Where the new values contradict the old ones, those give way.
        low, high = rows.min(axis=0), rows.max(axis=0)
        kept = np.flatnonzero(still_right | ((old.rows < low) | (old.rows > high)).any(axis=1))
        kept = kept[thin(len(kept), max(MOST_EXEMPLARS - len(rows), MOST_EXEMPLARS // 2))]
        rows, targets = np.vstack([old.rows[kept], rows]), np.concatenate([old.targets[kept], targets])
        held_out = np.concatenate([np.zeros(len(kept), bool), held_out])
    encoder, head, readout = active.encoder, active.head, replace(old, rows=rows, targets=targets)
    if not still_right:
        networks, readout = fit_values(rows, targets, held_out, model.recipe, sizes_for(model.sensor).floor)
        encoder, head = networks.encoder, networks.head
    return proposing(model, replace(assemble(concept_id, encoder, head, modes), readout=readout))
