"""A table's numeric columns as channels."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from driftlet.data.options import Options
from driftlet.data.source import Chunk, Source, as_labels, fits_int16
from driftlet.errors import DriftletError


def open_tabular(path: Path, options: Options) -> Source:
    try:
        frame = pd.read_csv(path)
    except ValueError as error:
        raise DriftletError(f"{path} is not a readable table: {str(error).strip()}") from error
    label = next((name for name in frame if str(name).lower() == "label"), None)
    labels = as_labels(frame.pop(label).to_numpy()) if label else None
    frame = frame.select_dtypes("number").drop(columns=["time", "timestamp"], errors="ignore")
    values = frame.to_numpy(float)

    def chunks() -> Iterator[Chunk]:
        yield Chunk(values, labels)

    numbers = "whole" if fits_int16(values) else "real"
    return Source(str(path), "CSV", "rows", tuple(frame.columns), len(values), chunks, numbers, is_labelled=bool(label))
