"""Following a port for as long as anyone looks: through unplugging, resets, and an agent that comes and goes."""

import contextlib
import time
from collections import deque
from collections.abc import Generator, Iterator

from driftlet.agent.presence import find_agent
from driftlet.device import LinkError
from driftlet.errors import DriftletError
from driftlet.live.news import Feed, News
from driftlet.live.port_feed import PortFeed
from driftlet.live.store_feed import StoreFeed

_RETRY = 0.5
_LOOK_EVERY = 0.5
"""Seconds between looks for an agent."""
_REMEMBERED = 256


def _batches(port: str, baud: int, store: str | None, channels: tuple[str, ...]) -> Generator[list[News]]:
    def agent() -> tuple[str, str] | None:
        return (port, store) if store else find_agent(port)

    if store:
        StoreFeed(store, port).close()  # a wrong name would never come right
    while True:
        try:
            found = agent()
            feed: Feed = StoreFeed(found[1], found[0]) if found else PortFeed(port, baud, channels)
            with contextlib.closing(feed):
                while agent() == found:
                    until = time.monotonic() + _LOOK_EVERY
                    while time.monotonic() < until:
                        yield feed.read()
        except DriftletError as error:
            if not (found or isinstance(error, LinkError)):
                raise
            yield [News("link", None, str(error), {"connected": False})]
            time.sleep(_RETRY)


def watch(port: str, baud: int, store: str | None = None, channels: tuple[str, ...] = ()) -> Generator[list[News]]:
    """Gives what is new, a few times a second, for ever. Each event comes once, and a link only when it changes.

    With `store`, the port itself is never opened. `channels` names the sensor's.
    """
    seen, link = deque[tuple[object, ...]](maxlen=_REMEMBERED), ""

    def fresh(batch: list[News]) -> Iterator[News]:
        nonlocal link
        for news in batch:
            if news.type == "link":
                link, before = news.text, link
                if link == before:
                    continue
            elif news.type == "event":
                if (key := (news.device, *map(news.fields.get, ("boot", "sequence", "kind")))) in seen:
                    continue
                seen.append(key)
            yield news

    with contextlib.closing(_batches(port, baud, store, channels)) as batches:
        for batch in batches:
            yield list(fresh(batch))
