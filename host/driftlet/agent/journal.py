"""How the loop outlives its process."""

from typing import TYPE_CHECKING

import numpy as np

from driftlet.agent.episode import Episode
from driftlet.device import Message
from driftlet.model import Model

if TYPE_CHECKING:
    from driftlet.agent.loop import Agent


class Journal:
    """This one keeps nothing, as suits a replay. If a method raises, the agent must be made anew."""

    def restore(self, agent: Agent) -> bool:
        """Gives a new agent the episodes and budget of the last one. Returns False if there is no such thing."""
        return False

    def take(self, messages: list[Message]) -> list[Message]:
        """Sees what the device has said, and returns what of it no agent has acted on yet."""
        return messages

    def save(self) -> None:
        """Makes the agent's state last, with all that it has reported. Nothing is acknowledged before this."""

    def propose(self, model: Model, episode: Episode, concept_id: int) -> None:
        """Makes a model last before the device gets it."""

    def confirm(self) -> None:
        """Saves, now that the device runs the model that was proposed."""

    def faults(self) -> dict[str, np.ndarray]:
        """Features that were called a real fault in earlier episodes, under words that say where."""
        return {}
