"""What the readers make of a file or folder."""

from collections import Counter
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np

from driftlet.data.options import Options
from driftlet.data.reader import Paths, assemble, open_sources, with_options
from driftlet.data.recording import UNLABELLED, Sensor
from driftlet.data.source import Source
from driftlet.errors import DriftletError


def inspect(
    paths: Paths, *, window: int | None = None, like: Sensor | None = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """A description of plain values, ready for JSON. `rows` counts the files' rows, and `windows` what `read` gives."""
    opened, notes = open_sources(paths, options)
    sources = [with_options(source, like.window if like else window, options) for source in opened]
    first = sources[0]
    result: dict[str, Any] = {
        "format": first.format,
        "files": len(sources),
        "rows": sum(source.rows for source in sources),
        "channels": list(first.channels),
        "units": list(first.units or [None] * len(first.channels)),
        "rate_hz": first.rate_hz,
        "time_column": first.time_column,
        "label_column": first.label_column,
        "gaps": sum(source.gaps for source in sources),
        "ranges": _ranges([source for source in sources if source.channels == first.channels]),
        "left_out_count": sum(source.left_out.reasons.total() for source in sources),
        "left_out": [
            {"file": source.name, "line": line.number, "reason": line.reason, "text": line.text}
            for source in sources
            for line in sorted(source.left_out.lines)
        ],
    }
    try:
        recording = assemble(opened, notes, window, like, options)
    except DriftletError as error:  # what was understood is most useful when it cannot be used
        notes += [f"{source.name}: {note}" for source in sources for note in source.notes]
        return result | {"sensor": None, "windows": 0, "classes": {}, "notes": notes, "problem": str(error)}
    classes: Counter[str] = Counter()
    for batch in recording.batches():
        classes.update(batch.labels.tolist())
    del classes[UNLABELLED]
    return result | {
        "sensor": asdict(recording.sensor),
        "windows": recording.length,
        "classes": dict(classes),
        "notes": list(recording.notes),
        "problem": None,
    }


def _ranges(sources: list[Source]) -> list[dict[str, float | None]]:
    """Each channel's lowest and highest value, and how many are missing."""
    width = len(sources[0].channels)
    low, high, missing = np.full(width, np.nan), np.full(width, np.nan), np.zeros(width, int)
    for source in sources:
        for chunk in source.chunks():
            values = np.ascontiguousarray(chunk.values.reshape(-1, width).T)
            if values.dtype.kind == "f":
                is_present = np.isfinite(values)
                values, missing = np.where(is_present, values, np.nan), missing + (~is_present).sum(axis=1)
            low, high = np.fmin(low, np.fmin.reduce(values, axis=1)), np.fmax(high, np.fmax.reduce(values, axis=1))
    return [
        {"min": None if np.isnan(least) else least, "max": None if np.isnan(most) else most, "missing": count}
        for least, most, count in zip(low.tolist(), high.tolist(), missing.tolist(), strict=True)
    ]
