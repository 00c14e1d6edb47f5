"""Teaches a device with no host: in this process, or on an emulated CPU through lesson.c."""

import struct
from pathlib import Path

import numpy as np

from driftlet.device import Device, Event
from driftlet.device.board import Board
from driftlet.device.learner import Learner, learner_ram
from support.cpus import CORE

SOURCES = [Path(__file__).with_suffix(".c"), *CORE]


def ram_for(model, windows):
    return learner_ram(len(model.concepts[0].modes[0].centroid), len(model.classes), windows)


class Pupil:
    """A board, its learner, and a host that only watches."""

    def __init__(self, model, windows=100, **board):
        self.board = Board(model.blob(), model.resident[-1], **board)
        self.learner = Learner(self.board, ram_for(model, windows))
        self.device = Device(self.board)

    def sense(self, window):
        self.board.sense(window.reshape(-1, self.board.state.sensor.channels))

    def label(self, windows, names):
        for window, name in zip(windows, np.broadcast_to(names, len(windows)), strict=True):
            self.sense(window)
            self.learner.label(str(name))

    def teach(self, windows, names):
        self.label(windows, names)
        return self.learner.finish()

    def events(self):
        """The kinds of those since the last call, but for anomalies and escalations."""
        kinds = [message.kind for message in self.device.poll() if isinstance(message, Event)]
        self.device.acknowledge()
        return [kind for kind in kinds if kind not in ("anomaly", "escalate")]

    def run(self, windows):
        """Each window's class name, and the events."""
        names, kinds = [], []
        for index, window in enumerate(windows):
            self.sense(window)
            names.append(self.board.class_name())
            kinds += self.events() if index % 12 == 0 else []
        return np.array(names), kinds + self.events()


def write_lesson(file, model, windows, names):
    blob, classes = model.blob(), np.array([model.classes.index(name) for name in names], "<u4")
    header = struct.pack("<4I", len(blob), len(windows), windows[0].nbytes, ram_for(model, len(windows)))
    file.write_bytes(header + blob + classes.tobytes() + windows.tobytes())
    return file


def reports(output):
    """What lesson.c printed, by name."""
    return {name: int(value) for name, value in (line.split("=") for line in output.splitlines())}
