"""Which class each output of a user's network stands for."""

from collections.abc import Sequence

import numpy as np

from driftlet.errors import DriftletError


def name_outputs(
    outputs: int, predicted: np.ndarray, labels: np.ndarray, given: Sequence[str] | None
) -> tuple[str, ...]:
    """The `given` names, or else those that the labels bear out. Names that the labels contradict are refused.

    >>> name_outputs(2, np.array([0, 0, 1]), np.array(["worn", "worn", "healthy"]), None)
    ('worn', 'healthy')
    """
    from scipy.optimize import linear_sum_assignment

    found, codes = np.unique(labels, return_inverse=True)
    numbers = tuple(map(str, range(outputs)))
    if given and not len(given) == len(set(given) - {""}) == outputs:
        raise DriftletError(f"The network has {outputs} classes; give --classes that many different names.")
    if not len(found):
        return tuple(given or numbers)
    if given and (strangers := sorted(set(found.tolist()) - set(given))):
        raise DriftletError(f"The data has the label {strangers[0]!r}, which is not in --classes.")
    if len(found) > outputs:
        raise DriftletError(f"The data has {len(found):,} labels, and the network {outputs} classes; check the labels.")
    shares = np.zeros((len(found), outputs))
    np.add.at(shares, (codes, predicted), 1 / np.bincount(codes)[codes])
    best = linear_sum_assignment(shares, maximize=True)[1]
    if given or set(found.tolist()) <= set(numbers):
        names = tuple(given or numbers)
    elif len(found) == outputs:
        names = tuple(found[np.argsort(best)].tolist())
    else:
        raise DriftletError(
            f"The data has {len(found)} of the network's {outputs} classes; name them all, in the order of its "
            "outputs, with --classes."
        )
    rows = np.arange(len(found))
    right, most = shares[rows, [names.index(label) for label in found]].mean(), shares[rows, best].mean()
    if most > max(right + 0.1, 0.5):
        pairs = ", ".join(f"{label} as output {output}" for label, output in zip(found, best, strict=True))
        raise DriftletError(f"The network gives {pairs}; list the classes in that order with --classes.")
    if right < max(0.5, 1.25 / outputs):
        raise DriftletError(
            f"The network is right on only {right:.0%} of each class's rows. Check the order of the columns, and give "
            "the values as it takes them, after any scaling of your own."
        )
    return names
