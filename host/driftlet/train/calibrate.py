"""A mode's limits, from what the core makes of one half of its windows after learning the other, in time order."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftlet.core.trace import Trace
from driftlet.model import Encoder, Mode
from driftlet.model.mode import Latent, Limits
from driftlet.train.sizes import Sizes

Fold = tuple[Mode, np.ndarray]
"""A mode fitted on one half, and the other half, running away from it in time."""

_YIELD = 3 / 8
"""Nats of evidence a window, for each unit of a change's squared distance."""
_BLIND_GUESS = 1 / 120
"""Nats that a window gives against a shift when there is none, for each unit of its energy."""
_BLOCK = 32
_ENOUGH = 150
"""Windows of a mode."""
_LATENT_SIGMAS = 4
_WANDER_MARGIN = 2.0
"""On a squared distance: a machine that moved so far in half a recording may move further later."""
_WEAR_MARGIN = 1.5
_LEAST_WEIGHT = 1 / 16
_STEP_UP, _STEP_DOWN = 5.4, -4.0
"""The core's bounds on one window's evidence, in nats, at the default limit."""


def _peak_of_sum(evidence: np.ndarray) -> float:
    total = np.concatenate([[0], np.cumsum(evidence.clip(_STEP_DOWN, _STEP_UP))])
    return float((total - np.minimum.accumulate(total)).max())


def _weight(traces: Sequence[Trace], allowance: float) -> float:
    """Over n windows, the sum of true log-likelihood ratios peaks near ln n. Evidence is scaled until it does."""
    chance, weight = math.log(max(sum(len(trace.shift) for trace in traces), 300)), 1.0
    while weight > _LEAST_WEIGHT and any(
        _peak_of_sum(weight * (trace.shift - allowance - trace.slack)) > chance for trace in traces
    ):
        weight *= 2**-0.25
    return weight


def _unrest(traces: Sequence[Trace]) -> float:
    """The largest squared distance, beyond chance, that lasted for a block of windows."""
    largest = 0.0
    for trace in traces:
        if len(trace.residuals) >= _BLOCK:
            noise = np.mean(np.diff(trace.residuals, axis=0) ** 2, axis=0) / 2 / _BLOCK
            chance = noise.sum() + 2 * np.sqrt(2 * np.sum(noise**2))
            sums = np.cumsum(trace.residuals, axis=0, dtype=float)
            means = (sums[_BLOCK:] - sums[:-_BLOCK]) / _BLOCK
            largest = max(largest, float(np.max((means**2).sum(axis=1) - chance, initial=0)))
    return largest


def calibrate(mode: Mode, labelled: int, folds: Sequence[Fold], kindred: Mode | None, sizes: Sizes) -> Limits:
    """Limits for `mode`, whose centroid is the mean of `labelled` windows. They are no tighter than `kindred`'s."""
    prior = kindred.limits if kindred else Limits(wear_rms=0, wear_peak=0)
    smallest = float(np.sum((sizes.sudden / mode.sigma) ** 2))
    still = [half.trace(rows) for half, rows in folds]
    energies = np.concatenate([trace.energy for trace in still])
    usual, high, rare = np.quantile(energies, [0.5, 0.84, 0.98])
    # The halves' means differ by chance too.
    apart = np.mean([np.sum(trace.residuals.mean(axis=0) ** 2) for trace in still]) - 4 * usual / len(energies)
    wander = max(float(apart), prior.wander)
    doubt = _WANDER_MARGIN * wander + 2 * usual / labelled
    tail = max(5 * (high - usual), 2 * min(rare - usual, mode.length_clip), 5 * math.sqrt(2 * usual), 8 * smallest + 12)
    limits = Limits(usual=usual, energy=usual + tail + doubt, wander=wander, slack=_YIELD * doubt)

    moving = [replace(half, limits=limits).trace(rows, follow=True) for half, rows in folds]
    # A short recording has not shown how the machine wanders, so it vouches only for larger changes.
    brevity = min(max(_ENOUGH / len(energies), 1), 2)
    # Where the class was recorded at length before, and the machine was steady, a part of that doubt passes with time.
    lasting = min(brevity**2, brevity + (sizes.restless / sizes.sudden) ** 2) if kindred else brevity**2
    slack = limits.slack + _YIELD * smallest * (brevity**2 - lasting)
    allowance = float(_YIELD * (smallest * lasting + _unrest(moving)) - usual * _BLIND_GUESS)
    # Clipping bounds the evidence, so the allowance must stay well below that bound, or nothing could pass it.
    reachable = _YIELD * mode.length_clip * sizes.tolerance
    allowance = min(max(allowance, prior.allowance, 0), reachable)
    error = mode.noise * math.sqrt(1 / labelled + 1 / 256)
    rms = _WEAR_MARGIN * max(trace.wear_rms.max() for trace in moving)
    peak = _WEAR_MARGIN * max(trace.wear_peak.max() for trace in moving)
    return replace(
        limits,
        allowance=allowance,
        slack=min(slack, reachable),
        weight=min(_weight(moving, allowance), prior.weight),
        wear_rms=math.hypot(max(sizes.slow * math.sqrt(brevity), prior.wear_rms, rms), 3 * error),
        wear_peak=max(sizes.slow_peak * math.sqrt(brevity), prior.wear_peak, peak) + 2 * error,
    )


def fit_latent(mode: Mode, encoder: Encoder) -> Latent:
    """The variance check's centroid and limits. No change below the minimum size can reach them."""
    latent = encoder.run(mode.exemplars).astype(float)
    centroid, variance = latent.mean(axis=0), latent.var(axis=0) + 1 / 12
    count, step = len(mode.centroid), 512
    nudged = (mode.centroid + step * np.vstack([np.eye(count), -np.eye(count)])).clip(-32768, 32767)
    up, down = encoder.run(nudged).astype(float).reshape(2, count, -1)
    slope = np.linalg.norm(up - down, axis=0) / (2 * step)
    reach = np.quantile(np.abs(latent - centroid), 0.98, axis=0)
    limit = np.maximum(_LATENT_SIGMAS * np.sqrt(variance * (1 + 8 / len(latent))), 1.5 * reach)
    return Latent(centroid, variance, np.hypot(limit, slope * mode.limits.wear_rms * math.sqrt(count)))
