"""What a model must stay within."""

from dataclasses import dataclass
from typing import Self

from driftlet.budget.boards import BOARDS, Board, find_board
from driftlet.budget.estimate import budget_of
from driftlet.budget.latency import estimate_latency
from driftlet.budget.quantities import parse_bytes, parse_seconds, time_words
from driftlet.model import Model


def network_bytes(model: Model) -> int:
    """The latest concept's encoder and head, as the blob holds them."""
    concept = model.concepts[model.resident[-1]]
    return len(concept.encoder.network.pack()) + len(concept.head.pack())


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes, and of the model alone."""

    board: Board | None = None
    flash: int | None = None
    ram: int | None = None
    networks: int | None = None
    latency: float | None = None
    """The 95th percentile, in seconds."""

    @classmethod
    def from_words(
        cls, board: str | None, flash: str | None, ram: str | None, networks: str | None, latency: str | None
    ) -> Self | None:
        """From texts such as "esp32", "6KB" and "0.3ms". None if there are none."""
        if all(text is None for text in (board, flash, ram, networks, latency)):
            return None
        sizes = [None if text is None else parse_bytes(text) for text in (flash, ram, networks)]
        seconds = None if latency is None else parse_seconds(latency)
        return cls(None if board is None else find_board(board), sizes[0], sizes[1], sizes[2], seconds)

    @property
    def timed_on(self) -> Board:
        return self.board or BOARDS["nano33ble"]

    def problems(self, model: Model) -> list[str]:
        """One sentence for each limit that the model passes."""
        sizes = (
            (len(model.blob()), self.flash, "flash"),
            (model.ram, self.ram, "RAM"),
            (network_bytes(model), self.networks, "networks"),
        )
        found = [f"It has {size:,} B of {what}, over {most:,}." for size, most, what in sizes if most and size > most]
        if self.latency and (p95 := estimate_latency(model, self.timed_on).p95) > self.latency:
            found.append(f"It takes {time_words(p95)} on {self.timed_on.name}, over {time_words(self.latency)}.")
        return found + list(budget_of(model, self.board).problems if self.board else ())
