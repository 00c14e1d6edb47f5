"""A model: feature settings and concepts."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from driftlet.core.monitor import ram_needed
from driftlet.data.recording import Sensor
from driftlet.errors import DriftletError
from driftlet.model import archive, folder
from driftlet.model.blob import Part, blob_parts
from driftlet.model.concept import Concept
from driftlet.model.features import Features
from driftlet.model.readout import Scale
from driftlet.model.recipe import Recipe
from driftlet.model.settings import Detector, Settings

MAX_CLASSES = 64
MAX_NAME_BYTES = 96


def check_class_names(classes: tuple[str, ...]) -> None:
    if len(classes) > MAX_CLASSES:
        raise DriftletError(f"There are {len(classes):,} classes, and at most {MAX_CLASSES} fit; check the labels.")
    for name in classes:
        if len(name.encode()) > MAX_NAME_BYTES or "\0" in name:
            raise DriftletError(
                f"The class name {name[:30]!r} will not do; use at most {MAX_NAME_BYTES} bytes of text."
            )


@dataclass(frozen=True, eq=False)
class Model:
    """Never changed in place: retraining makes a new one."""

    features: Features
    classes: tuple[str, ...]
    """Only ever added to, so an index keeps its meaning."""
    concepts: tuple[Concept, ...]
    """Those that were learnt, evicted ones too, by id."""
    resident: tuple[int, ...] = (0,)
    """The concepts that are in the blob, from the least to the most recently used."""
    settings: Settings = field(default_factory=Settings)
    recipe: Recipe = field(default_factory=Recipe)

    def __post_init__(self) -> None:
        check_class_names(self.classes)

    @property
    def sensor(self) -> Sensor:
        return self.features.sensor

    @property
    def target(self) -> str | None:
        """The name of what a regression predicts; None for a classifier."""
        return self.classes[0] if self.concepts[0].readout else None

    @cached_property
    def scales(self) -> dict[int, Scale]:
        """A regression's, by concept."""
        return {concept.id: concept.readout for concept in self.concepts if concept.readout}

    @cached_property
    def parts(self) -> list[Part]:
        """The blob in pieces, each with a description."""
        concepts = [self.concepts[concept_id] for concept_id in sorted(self.resident)]
        return blob_parts(self.features, self.classes, concepts, self.settings)

    def blob(self) -> bytes:
        """What the device runs. Its length is the flash that the model takes."""
        return b"".join(data for _, data in self.parts)

    @property
    def ram(self) -> int:
        """Bytes that the model needs on a device, its window included."""
        return ram_needed(self.blob())

    def size_of(self, change: float) -> float:
        """A change in feature units, in `unit`s."""
        return change / 256 * (3.0103 if self.sensor.kind == "signal" else 1)

    @property
    def unit(self) -> str:
        """Of severity."""
        return "dB" if self.sensor.kind == "signal" else "sigma"

    def tried_with(self, detector: Detector | None, false_alarms: str | None) -> Self:
        """With another detector or rate of false alarms, neither of which needs training."""
        settings = replace(self.settings, detector=detector or self.settings.detector)
        if false_alarms:
            quiet = Settings.from_false_alarms(false_alarms, self.sensor).quiet_windows
            settings = replace(settings, quiet_windows=quiet, usual_quiet_windows=None)
        return replace(self, settings=settings)

    def to_bytes(self) -> bytes:
        """The whole model, exemplars included, as an .npz archive."""
        return archive.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return archive.load(cls, data)

    def save(self, path: str | os.PathLike[str]) -> int:
        """Adds this to a model folder as its current version, and returns the version's number."""
        return folder.write(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A model folder's current version, or one file of its `versions`."""
        file = folder.current(Path(path))
        try:
            return cls.from_bytes(file.read_bytes())
        except DriftletError as error:
            raise DriftletError(f"{file}: {error}") from error
