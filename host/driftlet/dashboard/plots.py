"""Plots as responses. A route imports this when it is first asked for one, since matplotlib is slow to start."""

from collections.abc import Callable

from flask import request
from matplotlib.figure import Figure
from werkzeug import Response

from driftlet.report.style import drawing, to_svg

_PHONE_INCHES = 4.4
_HEADERS = {
    "Cache-Control": "private, max-age=60",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}


def plot(draw: Callable[[Figure], object], height: float = 3.0) -> Response:
    """Browsers keep it for a minute, so put whatever it depends on in its URL."""
    narrow = "narrow" in request.args
    with drawing(_PHONE_INCHES, height) if narrow else drawing(height=height) as figure:
        draw(figure)
        for legend in figure.legends[:] if narrow else ():  # its columns are fixed once it is made
            legend.remove()
            names = [text.get_text() for text in legend.get_texts()]
            figure.legend(list(filter(None, legend.legend_handles)), names, loc="outside upper right", ncols=2)
        return Response(to_svg(figure), mimetype="image/svg+xml", headers=_HEADERS)
