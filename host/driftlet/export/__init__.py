"""A model as files for other toolchains."""

import os
from pathlib import Path

from driftlet.export.header import to_header
from driftlet.export.tflite import to_tflite
from driftlet.model import Model
from driftlet.model.folder import write_atomically


def export_model(model: Model, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `driftlet_model.h`, the blob as `model.bin`, and the latest concept's networks as `model.tflite`."""
    concept = model.concepts[model.resident[-1]]
    files = {
        Path(folder, "driftlet_model.h"): to_header(model).encode(),
        Path(folder, "model.bin"): model.blob(),
        Path(folder, "model.tflite"): to_tflite(concept.encoder.network, concept.head),
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        write_atomically(path, data)
    return list(files)
