"""Serving the pages from threads of the agent's process."""

import contextlib
import ipaddress
import logging
import re
import secrets
import socket
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import waitress
from waitress import wasyncore

from driftlet.agent.store import Store
from driftlet.dashboard.app import create_app
from driftlet.dashboard.guard import Guard
from driftlet.errors import DriftletError

ADDRESS = "127.0.0.1:8765"
_ADDRESS = re.compile(r"(?:(?:\[(?P<six>[0-9a-fA-F:]+)\]|(?P<name>[a-zA-Z0-9.-]+)):)?(?P<port>[0-9]{1,5})")
_TOKEN = re.compile(r"[!-~]{16,256}")
_LARGEST_REQUEST = 1 << 16


def _listen(address: str) -> tuple[str, socket.socket]:
    if not (parts := _ADDRESS.fullmatch(address)) or int(parts["port"]) > 65_535:
        raise DriftletError(f"{address!r} is no address to listen on; write it as {ADDRESS}, or give only a port.")
    host = parts["six"] or parts["name"] or "127.0.0.1"
    try:
        family = socket.AF_INET6 if parts["six"] else socket.AF_INET
        return host, socket.create_server((host, int(parts["port"])), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise DriftletError(f"The dashboard cannot listen on {address} ({cause}); choose another address.") from error


def admission(host: str, bound_to: str, token: str | None) -> Guard:
    """Who may use a dashboard that was asked to listen on `host`. Off loopback there is always a token."""
    if token and not _TOKEN.fullmatch(token):
        raise DriftletError("The dashboard's token must be 16 to 256 ASCII characters, with no spaces.")
    if ipaddress.ip_address(bound_to).is_loopback:
        return Guard(frozenset({"localhost", host.lower()}), token or None, local=True)
    own = socket.gethostname().lower()
    return Guard(frozenset({"localhost", host.lower(), own, f"{own}.local"}), token or secrets.token_urlsafe(24), False)


@contextlib.contextmanager
def serving(store: Store, address: str = ADDRESS, token: str | None = None) -> Iterator[str]:
    """Serves until the block ends, and yields the URL to open. That holds the token, if one had to be made up."""
    host, listener = _listen(address)
    with listener:
        bound_to, port = listener.getsockname()[:2]
        guard = admission(host, bound_to, token)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's plots always queue
        channels: dict[int, Any] = {}
        server: Any = waitress.create_server(
            create_app(store, guard, port), channels, sockets=[listener], max_request_body_size=_LARGEST_REQUEST
        )
        stopping = threading.Event()

        def run() -> None:
            while not stopping.is_set():
                wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)

        thread = threading.Thread(target=run, name="dashboard", daemon=True)
        thread.start()
        host = socket.gethostname() if ipaddress.ip_address(bound_to).is_unspecified else host
        query = f"?{urlencode({'token': guard.token})}" if guard.token and not token else ""
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"
        finally:
            server.task_dispatcher.shutdown()
            stopping.set()
            server.pull_trigger()
            thread.join()
            wasyncore.close_all(channels)
