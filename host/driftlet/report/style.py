"""How every plot looks."""

import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

INK, GREY, FAINT = "#1c2733", "#66727f", "#e3e7eb"
BLUE, RED, GREEN, AMBER, PURPLE = "#1769aa", "#c8321e", "#1a7f4b", "#b86e00", "#8a3ffc"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#7a5c1e", "#6f4fb0", "#b5b000", "#7f8c99", "#d55e00")
"""For classes. The first five are Okabe and Ito's, which colour-blind readers can tell apart."""

_LONGEST_LABEL = 28
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a class may be called $5 or $6
    "svg.fonttype": "none",
    "svg.hashsalt": "driftlet",
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
}
_SETTINGS_LOCK = threading.RLock()


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def label(text: str, most: int = _LONGEST_LABEL) -> str:
    """A user's name for something, made fit for a plot.

    >>> label("pump\\x00 bearing", most=9)
    'pump  be…'
    """
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else text[: most - 1] + "…"


@contextlib.contextmanager
def drawing(width: float = 9.6, height: float = 3.0) -> Iterator[Figure]:
    """A figure of so many inches. Draw and save it inside the block; threads take turns."""
    with _SETTINGS_LOCK, matplotlib.rc_context(matplotlib.rcParamsDefault), matplotlib.rc_context(_SETTINGS):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the browser's own fonts draw the text
        yield Figure((width, height), layout="constrained")


def to_svg(figure: Figure) -> bytes:
    """The same bytes for the same figure."""
    out = io.BytesIO()
    figure.savefig(out, format="svg", dpi=130, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return out.getvalue()
