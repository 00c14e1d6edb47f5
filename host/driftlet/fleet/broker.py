"""One connection to an MQTT broker, which comes back by itself."""

import ipaddress
import logging
import os
import re
import secrets
import socket
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from driftlet.errors import DriftletError
from driftlet.shell import install_line

log = logging.getLogger("driftlet.agent")

PASSWORD = "DRIFTLET_BROKER_PASSWORD"
ANNOUNCE_EVERY = 3.0
"""Seconds between a device's, or a gateway's, messages on `here`."""
LARGEST = 1 << 20
"""Bytes of a message that is not ignored."""
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_PATIENCE = 15.0
_KEEPALIVE = 20

Listener = Callable[[str, bytes], object]
"""Takes the last level of a topic, and a payload. It runs on the connection's thread, so it must not wait."""


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls(ca: Path | None, certificate: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca)
        if certificate:
            context.load_cert_chain(certificate)
    except OSError as error:
        raise DriftletError(f"A certificate cannot be read ({error.strerror}); give PEM files.") from error
    return context


class Broker:
    """`url` is mqtt[s]://[USER@]HOST[:PORT][/PREFIX]. Topics are PREFIX/KIND/NAME.

    `ca` signed the broker's certificate, if the system does not know it. `certificate` holds this client's, and its
    key. The password is `$DRIFTLET_BROKER_PASSWORD` unless one is given.
    """

    def __init__(
        self, url: str, ca: Path | None = None, certificate: Path | None = None, password: str | None = None
    ) -> None:
        try:
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError as error:
            raise DriftletError(f"A broker needs paho-mqtt; run `{install_line('fleet')}`.") from error
        try:
            parts = urlsplit(url)
            self._address = host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            self.prefix = parts.path.strip("/") or "driftlet"
            if not (host and parts.scheme in _PORTS and re.fullmatch(r"[\w./-]+", self.prefix)):
                raise ValueError
            if parts.query or parts.fragment:
                raise ValueError
        except KeyError, ValueError:
            raise DriftletError("That is no broker's URL; write mqtts://[USER@]HOST[:PORT][/PREFIX].") from None
        if parts.password is not None:
            raise DriftletError(f"Other users can see a password in a URL; put it in ${PASSWORD}.")
        self.name, password = f"{parts.scheme}://{host}:{port}", password or os.environ.get(PASSWORD)
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"driftlet{secrets.token_hex(7)}")
        if parts.scheme == "mqtts":
            client.tls_set_context(_tls(ca, certificate))
        elif ca or certificate or (parts.username and password and not _is_local(host)):
            raise DriftletError("mqtt:// is not encrypted; use mqtts:// with a password or a certificate.")
        if parts.username:
            client.username_pw_set(unquote(parts.username), password)
        client.reconnect_delay_set(1, 2)
        client.on_connect, client.on_disconnect, client.on_message = self._on_connect, self._on_loss, self._on_message
        self.connected = False
        self._answered = threading.Event()
        self._problem = "it did not answer as an MQTT broker"
        self._listeners: dict[str, Listener] = {}

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def open(self, wait: bool = False) -> Self:
        """With `wait`, a broker that cannot be reached yet is no error."""
        try:
            self._client.connect(*self._address, _KEEPALIVE)
        except OSError as error:
            if isinstance(error, ssl.SSLCertVerificationError):
                raise DriftletError(f"{self.name} is not trusted ({error.verify_message}); see --broker-ca.") from error
            if not wait:
                raise DriftletError(f"Cannot reach {self.name} ({error.strerror or error}); is it running?") from error
            self._client.connect_async(*self._address, _KEEPALIVE)
            self._client.loop_start()
            return self
        self._client.loop_start()
        self._answered.wait(_PATIENCE)
        if not self.connected:
            self.close()
            raise DriftletError(f"{self.name} refused ({self._problem}); check the URL, its user and ${PASSWORD}.")
        return self

    def close(self) -> None:
        self.connected = False
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, kind: str, name: str, payload: bytes) -> None:
        """At most once. The link's own retries and acknowledgements reach from end to end, as a broker's do not."""
        self._client.publish(f"{self.prefix}/{kind}/{name}", payload)

    def listen(self, kind: str, name: str, listener: Listener) -> None:
        """The name + is any."""
        self._listeners[topic := f"{self.prefix}/{kind}/{name}"] = listener
        self._client.subscribe(topic)

    def ignore(self, kind: str, name: str) -> None:
        if self._listeners.pop(topic := f"{self.prefix}/{kind}/{name}", None):
            self._client.unsubscribe(topic)

    def _on_connect(self, client: Any, userdata: object, flags: object, reason: Any, properties: object) -> None:
        if reason.is_failure:
            if self._answered.is_set() and self._problem != str(reason):
                log.warning("%s refused (%s); trying again.", self.name, reason)
            self._problem = str(reason)
        else:
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if topics := list(self._listeners):
                client.subscribe([(topic, 0) for topic in topics])
            self.connected = True
        self._answered.set()

    def _on_loss(self, *details: object) -> None:
        if self.connected:
            log.warning("Lost %s; trying again.", self.name)
        self.connected = False
        self._answered.set()

    def _on_message(self, client: object, userdata: object, message: Any) -> None:
        topic = message.topic
        kind, _, name = topic.rpartition("/")
        listener = self._listeners.get(topic) or self._listeners.get(f"{kind}/+")
        if listener and len(message.payload) <= LARGEST and not message.retain:
            listener(name, message.payload)
