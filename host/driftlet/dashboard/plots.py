"""Plots as responses. A route imports this when it is first asked for one, since matplotlib is slow to start."""

from collections.abc import Callable

from matplotlib.figure import Figure
from werkzeug import Response

from driftlet.report.style import drawing, to_svg

_HEADERS = {
    "Cache-Control": "private, max-age=60",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}


def plot(draw: Callable[[Figure], object], height: float = 3.0) -> Response:
    """Browsers keep it for a minute, so put whatever it depends on in its URL."""
    with drawing(height=height) as figure:
        draw(figure)
        return Response(to_svg(figure), mimetype="image/svg+xml", headers=_HEADERS)
