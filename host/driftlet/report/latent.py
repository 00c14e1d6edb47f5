"""The latent space, flattened to a map."""

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from driftlet.model import Concept, Model
from driftlet.report.spectra import mode_names
from driftlet.report.style import INK, RED, colour, label
from driftlet.train.clusters import thin

CAPTION = (
    "Each dot is a window as the model sees it, and alike windows lie together. A ring is a mode's centroid. "
    "Clouds that overlap are hard to tell apart."
)
_MOST_DOTS = 1500
_MOST_NAMES = 12


def _plane(points: np.ndarray) -> np.ndarray:
    """The two directions in which the points differ most."""
    _, vectors = np.linalg.eigh(np.atleast_2d(np.cov(points.T, bias=True)))
    return np.column_stack([vectors[:, ::-1], np.zeros(len(vectors))])[:, :2]


def draw_latent(figure: FigureBase, model: Model, concept: Concept, new_rows: np.ndarray | None = None) -> None:
    """The concept's modes, and any features that came later."""

    def encoded(rows: np.ndarray, most: int) -> np.ndarray:
        return concept.encoder.run(rows[thin(len(rows), most)]).astype(float)

    clouds = [encoded(mode.exemplars, _MOST_DOTS // len(concept.modes)) for mode in concept.modes]
    new = [] if new_rows is None or not len(new_rows) else [encoded(new_rows, _MOST_DOTS // 5)]
    plane, axes = _plane(np.vstack(clouds + new)), figure.subplots()
    keys: dict[int, tuple[Line2D, str]] = {}
    for mode, name, cloud in zip(concept.modes, mode_names(model, concept), clouds, strict=True):
        shade, centroid = colour(mode.class_index), mode.latent.centroid @ plane
        (dots,) = axes.plot(*(cloud @ plane).T, "o", color=shade, markersize=3.5, alpha=0.55, markeredgewidth=0)
        axes.plot(*centroid, "o", color="white", markeredgecolor=INK, markersize=8, markeredgewidth=1.8, zorder=4)
        if len(clouds) <= _MOST_NAMES:
            backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
            axes.annotate(name, centroid, (8, 6), textcoords="offset points", bbox=backing, zorder=5, in_layout=False)
        keys[mode.class_index] = dots, label(model.classes[mode.class_index])
    entries = list(keys.values())[:_MOST_NAMES]
    for cloud in new:
        entries.append((axes.plot(*(cloud @ plane).T, "x", color=RED, markersize=4, alpha=0.7)[0], "after the change"))
    handles, names = zip(*entries, strict=True)
    figure.legend(handles, names, loc="outside upper right", ncols=min(len(names), 4), markerscale=1.8)
    axes.set(xticks=[], yticks=[], xmargin=0.1, ymargin=0.1)
    axes.spines[:].set_visible(True)
