"""The channels that alerts go to: commands and webhooks."""

import hashlib
import json
import os
import shutil
import ssl
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any, Protocol

from driftlet.agent.local_time import iso
from driftlet.agent.store import Alert
from driftlet.errors import DriftletError
from driftlet.shell import split_line

TIMEOUT = 30.0


class Channel(Protocol):
    name: str
    """The same at every start, and with no secret in it."""

    def send(self, record: Mapping[str, Any]) -> None:
        """Raises `DriftletError` to have it tried again. Several threads call it at once, for different devices."""


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]


class Command:
    """A program and its arguments, split as a shell would, but run without one. It gets JSON as its input."""

    def __init__(self, line: str, timeout: float = TIMEOUT) -> None:
        try:
            self._words = split_line(line)
        except ValueError as error:
            raise DriftletError(f"The command {line!r} cannot be split into words: {error}.") from error
        if not (self._words and shutil.which(self._words[0])):
            raise DriftletError(f"The command {line!r} names no program that can be run; check its path.")
        self.name, self._timeout = f"command {self._words[0]} ({_digest(line)})", timeout

    def run(self, record: Mapping[str, Any]) -> str:
        """Returns what it printed. Plain fields are also in its environment, as DRIFTLET_KIND and so on."""
        fields = {
            f"DRIFTLET_{name.upper()}": str(value)
            for name, value in record.items()
            if isinstance(value, str | int | float)
        }
        try:
            done = subprocess.run(
                self._words,
                input=json.dumps(record) + "\n",
                env=os.environ | fields,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self._timeout,
            )
        except subprocess.TimeoutExpired as error:
            raise DriftletError(f"it took over {self._timeout:g} s") from error
        except OSError as error:
            raise DriftletError(str(error)) from error
        if done.returncode:
            raise DriftletError(f"exit status {done.returncode} {done.stderr.strip()[-200:]}".strip())
        return done.stdout

    def send(self, record: Mapping[str, Any]) -> None:
        self.run(record)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and lose the alert."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class Webhook:
    """POSTs JSON. Any 2xx status counts as delivered."""

    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        try:
            parts = urllib.parse.urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or not url.isascii() or not url.isprintable() or " " in url or parts.username:
            raise DriftletError("A webhook is a URL such as https://HOST/PATH, with no spaces and no user name.")
        self.name, self._url, self._timeout = f"webhook at {parts.hostname} ({_digest(url)})", url, timeout
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context())  # too slow to make for each alert
        self._opener = urllib.request.build_opener(_NoRedirects, secure)

    def send(self, record: Mapping[str, Any]) -> None:
        headers = {"Content-Type": "application/json", "User-Agent": "driftlet"}
        request = urllib.request.Request(self._url, json.dumps(record).encode(), headers)
        try:
            self._opener.open(request, timeout=self._timeout).close()
        except urllib.error.HTTPError as error:
            error.close()
            raise DriftletError(f"status {error.code}") from error
        except (OSError, HTTPException) as error:
            raise DriftletError(str(getattr(error, "reason", error))) from error


def alert_record(alert: Alert, name: str | None) -> dict[str, Any]:
    """For JSON. `text` stands alone, since chat services show only that."""
    return {
        "id": alert.id,
        "time": iso(alert.time),
        "kind": alert.kind,
        "device": alert.device,
        "name": name,
        "text": f"{name}: {alert.kind}: {alert.text}" if name else f"{alert.kind}: {alert.text}",
        "detail": alert.detail,
    }
