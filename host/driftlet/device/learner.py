"""Learning with no host, on a device in this process: what an application does through driftlet_learn.h."""

import numpy as np

from driftlet.core._native import ffi, lib
from driftlet.device.board import Board

OUTCOMES = ("started", "extended", "too-few", "no-better", "no-room", "flash-failed")
"""By `driftlet_outcome_t`."""


def learner_ram(features: int, classes: int, windows: int) -> int:
    """Bytes that hold so many labelled windows, and the work on them."""
    return lib.learn_ram(features, classes, windows)


class Learner:
    def __init__(self, board: Board, ram_size: int) -> None:
        self._board, self._ram = board, np.zeros(ram_size, np.uint8)
        self.state = ffi.new("driftlet_learner_t *")
        lib.driftlet_learn_start(self.state, board.state, ffi.from_buffer(self._ram), ram_size)

    def label(self, name: str) -> bool:
        """Names the class of the board's last window. Returns whether the label was taken."""
        return lib.driftlet_learn_label(self.state, name.encode(errors="surrogateescape"))

    def finish(self) -> str:
        """Learns from the labels, and returns one of `OUTCOMES`."""
        return OUTCOMES[lib.driftlet_learn_finish(self.state)]

    def forget(self) -> None:
        lib.driftlet_learn_forget(self.state)
