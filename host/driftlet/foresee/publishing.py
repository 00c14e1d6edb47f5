"""Handing stories to an agent, through its store."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftlet.agent.local_time import clock_time
from driftlet.agent.store import DeviceRecord, Store
from driftlet.agent.store.stories import check_vigil
from driftlet.foresee.stories import Story


@dataclass(frozen=True)
class Response:
    """What a story does to devices."""

    devices: Sequence[DeviceRecord]
    seconds: float
    factor: float

    def __post_init__(self) -> None:
        check_vigil(self.seconds, self.factor)


def publish(store: Store, concept: str, stories: Sequence[Story], response: Response | None = None) -> list[str]:
    """Returns notes on what it did. Doing it again changes nothing, and times with no zone are this computer's.

    A vigil is counted from the end of the story's period, or from now if that is sooner, so old news starts none.
    """
    notes, now = [f"Stories of this file on the agent's timeline: {len(stories)}."], store.clock()
    with store.transaction():
        for story in stories:
            start, end = story.time.timestamp(), story.end.timestamp()
            number = store.stories.add(concept, start, end, story.terms, story.examples)
            if response and start <= now < (until := min(now, end) + response.seconds):
                notes += [
                    f"The agent will keep {device.name} more sensitive until {clock_time(until)}: {story.terms[0]}."
                    for device in response.devices
                    if store.stories.keep_vigil(number, device.id, until, response.factor, anew=False)
                ]
    return notes
