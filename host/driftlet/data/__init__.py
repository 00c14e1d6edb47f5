"""Readers and simulators."""

from driftlet.data.options import Options
from driftlet.data.reader import from_arrays, read
from driftlet.data.recording import UNLABELLED, Batch, Recording, Sensor, join

__all__ = ["UNLABELLED", "Batch", "Options", "Recording", "Sensor", "from_arrays", "join", "read"]
