"""What a module of `pages/` can add to the dashboard, and what it has to work with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from flask import Blueprint, current_app, redirect, request, url_for
from werkzeug import Response

from driftlet.agent.store import EpisodeRecord, Store

ID = "int(max=9007199254740992)"
"""The converter for a row's id in a route. The database would overflow on a larger one."""


@dataclass(frozen=True)
class Item:
    """One line of a timeline."""

    time: float
    kind: str
    text: str
    device: str | None = None
    link: str | None = None
    """A path of this dashboard, from `url_for`."""


@dataclass(frozen=True)
class Link:
    title: str
    endpoint: str
    order: int = 50


@dataclass(frozen=True)
class Feature:
    """Each module of `driftlet.dashboard.pages` has one, named `feature`."""

    blueprint: Blueprint | None = None
    menu: Link | None = None
    """In the bar of every page."""
    device_menu: Link | None = None
    """Among a device's tabs. Its endpoint takes `device_id`."""
    timeline_items: Callable[[str | None, float, float], Iterable[Item]] = lambda device, start, end: ()
    """For one device, or for all if that is None, between two times. What is in `store.timeline` is shown anyway."""
    episode_items: Callable[[EpisodeRecord], Iterable[Item]] = lambda episode: ()
    """Shown beside an episode, as possible causes."""


def store() -> Store:
    return current_app.config["STORE"]


def features() -> list[Feature]:
    return current_app.config["FEATURES"]


def go_back() -> Response:
    """After a form, to the page that held it."""
    came_from = request.referrer or ""
    is_own = came_from.startswith((f"http://{request.host}/", f"https://{request.host}/"))
    return redirect(came_from if is_own else url_for("devices.fleet"), 303)
