"""From an episode's labels to a retrained model that has passed the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftlet.agent import gate, rehearsal
from driftlet.agent.episode import Episode
from driftlet.agent.labels import FAULT
from driftlet.data import UNLABELLED
from driftlet.errors import DriftletError
from driftlet.model import Model
from driftlet.model.readout import to_targets
from driftlet.train.retrain import Proposal, retrain
from driftlet.train.revalue import revalue
from driftlet.train.sensitivity import smallest_changes


class RejectedError(Exception):
    """The model that an episode's labels gave may not be deployed."""


@dataclass(frozen=True)
class Teaching:
    """What an episode has to teach a model."""

    model: Model
    names: tuple[str, ...]
    """The model's classes, and then any new ones."""
    rows: np.ndarray
    classes: np.ndarray
    """Indexes into `names`, or -1 for a row that nobody was asked about."""
    targets: np.ndarray
    """The number that each row's label spells, or NaN."""
    faults: np.ndarray
    """Rows that were called a real fault."""

    @classmethod
    def of(cls, episode: Episode, model: Model) -> Self:
        names = tuple(dict.fromkeys([*model.classes, *episode.known]))
        rows, usable = episode.rows, ~episode.having(FAULT, UNLABELLED)
        targets = to_targets(episode.labels.get(sample.index) for sample in episode.samples)[usable]
        classes = np.where(np.isnan(targets), -1, 0) if model.target else episode.classes(names)[usable]
        if model.target and classes.max() < 0:
            raise RejectedError(f"the model predicts {model.target}, so its labels must be numbers.")
        return cls(model, names, rows[usable], classes, targets, rows[episode.having(FAULT)])

    def knower(self) -> int | None:
        """A concept that has nothing to learn from it."""
        labelled = self.classes >= 0
        return rehearsal.knower(self.model, self.rows[labelled], self.classes[labelled])

    def propose(self, drifted: int, earlier_faults: Mapping[str, np.ndarray]) -> tuple[Proposal, str]:
        """Also says why it is better than the concept that `drifted`. It must go on alarming at every real fault."""
        try:
            proposal, verdict = self._judged(drifted)
            smallest_changes(proposal.model, proposal.model.concepts[proposal.concept_id], roughly=True)
        except DriftletError as error:
            raise RejectedError(str(error)) from error
        if not verdict.passed:
            raise RejectedError(f"{verdict.reason}.")
        for words, fault in {**earlier_faults, "a real fault": self.faults}.items():
            if len(fault) and rehearsal.silences(proposal.model, proposal.concept_id, fault):
                raise RejectedError(f"it would silence {words}; if that is no fault, undo that answer.")
        return proposal, verdict.reason

    def _judged(self, drifted: int) -> tuple[Proposal, gate.Verdict]:
        model, rows, held_out = self.model, self.rows, gate.hold_out(self.classes)
        if model.target:
            proposal = revalue(model, drifted, rows, self.targets, held_out)
            return proposal, gate.judge_values(model, drifted, proposal, rows[held_out], self.targets[held_out])
        # Retrained networks may be unable to match the old ones, above all a user's own. Then those stay as they are.
        for apart in (False, True):
            proposal = retrain(replace(model, classes=self.names), drifted, rows, self.classes, held_out, apart)
            verdict = gate.judge(model, drifted, proposal, rows[held_out], self.classes[held_out])
            if not verdict.forgets:
                break
        return proposal, verdict
