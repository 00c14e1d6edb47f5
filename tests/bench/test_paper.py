"""The core's `paper` detector, against Algorithm 1 written plainly in floats."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest

from driftlet.core.monitor import KINDS, CoreMonitor
from driftlet.data import simulate


def algorithm_1(latents, classes, centroids, variances):
    """For each window: which check flags it, if any, and how close to a limit the decision was."""
    current = dict(centroids)
    for z, label in zip(latents, classes, strict=True):
        moved = (current[label] + z) / 2
        from_current = np.abs(z - current[label]) - variances[label]
        from_original = np.abs(moved - centroids[label]) - variances[label]
        if (from_current >= 0).any():
            yield "sample", from_current.max()
        elif (from_original >= 0).any():
            yield "centroid", min(-from_current.max(), from_original.max())
        else:
            current[label] = moved
            yield None, min(-from_current.max(), -from_original.max())


def as_published(model, sigmas, votes):
    """The model, and its clusters on the latent's real scale. `sigmas` puts the variances where checks can pass."""
    concept = model.concepts[0]
    step = concept.encoder.network.layers[-1].output_scale
    modes = [
        replace(mode, latent=replace(mode.latent, variance=sigmas * np.sqrt(mode.latent.variance) / step))
        if sigmas
        else mode
        for mode in concept.modes
    ]
    assert len(modes) == len(model.classes)
    settings = replace(model.settings, detector="paper", votes=votes)
    return (
        replace(model, concepts=(replace(concept, modes=tuple(modes)),), settings=settings),
        {mode.class_index: step * mode.latent.centroid for mode in modes},
        {mode.class_index: step**2 * mode.latent.variance for mode in modes},
        step,
    )


@pytest.fixture(scope="module")
def speeding_up(rig_model):
    stream = simulate.join(*(simulate.condition(speed, 150, seed=5) for speed in (10, 11, 13, 15, 18, 24, 30)))
    return rig_model.features.extract(stream.load().windows)[0]


@pytest.mark.parametrize(("sigmas", "votes"), [(None, (24, 32)), (2, (10, 12)), (2.5, (4, 8)), (3, (1, 1))])
def test_the_core_flags_and_votes_as_algorithm_1_does(rig_model, speeding_up, sigmas, votes):
    model, centroids, variances, step = as_published(rig_model, sigmas, votes)
    concept, checks_seen, compared, drifts = model.concepts[0], set(), 0, 0
    for start in range(0, len(speeding_up) - 100, 20):
        rows = speeding_up[start : start + 300]
        results = CoreMonitor(model.blob()).observe(rows)
        plain = algorithm_1(step * concept.encoder.run(rows), concept.classify(rows), centroids, variances)
        recent = deque(maxlen=votes[1])
        for result, (check, margin) in zip(results, plain, strict=True):
            if margin < step / 32:  # the core holds centroids to 1/128 of a step, so a tie may go either way
                break
            recent.append(check is not None)
            checks_seen.add(check)
            compared += 1
            assert result["votes"] == sum(recent)
            assert (KINDS[result["kind"]] == "drift") == (sum(recent) >= votes[0])
            if result["drifted"]:
                drifts += 1
                break
    assert compared > 200
    assert drifts > 3
    assert checks_seen >= ({None, "sample", "centroid"} if sigmas == 2 else {"sample"})
