"""The whole loop with samples and with summaries: bytes uploaded, events and accuracy.

python tools/bench_uploads.py WINDOW FIRST_CONDITION SECOND_CONDITION
"""

import sys

import numpy as np

import driftlet
from driftlet.agent.replay import replay
from driftlet.device import Device
from driftlet.device.board import Board

WINDOWS = 1500


class Counted(Board):
    uploaded = 0

    def read(self, timeout: float = 0) -> bytes:
        received = super().read(timeout)
        lines = received.splitlines(keepends=True)
        self.uploaded += sum(len(line) for line in lines if line.split()[2] in (b"sample", b"summary"))
        return received


def main(window: int, first: str, second: str) -> None:
    model = driftlet.fit(first, window=window)
    changed = driftlet.read(second, like=model.sensor).load()
    mixed = np.random.default_rng(0).permutation(len(changed.labels))[:WINDOWS]
    stream = driftlet.from_arrays(changed.windows[mixed], changed.labels[mixed], like=model.sensor)
    for clusters in (0, 4, 8):
        board = Counted(model.blob(), clusters=clusters)
        result = replay(model, stream, device=Device(board))
        right = np.mean((np.array(result.predictions) == changed.labels[mixed])[WINDOWS // 3 :])
        counts = ", ".join(f"{len(result.indexes(kind))} {kind}" for kind in ("drift", "deploy", "anomaly"))
        print(f"{clusters} clusters: {board.uploaded:,} B, {counts}; {right:.1%} right in the last two thirds")


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:4])
