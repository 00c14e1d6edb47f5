"""Signed commands: the host's end, and the firmware's own guard for what runs on this computer."""

import hmac
import re
import secrets

from driftlet.core._native import ffi, lib
from driftlet.device import LinkError
from driftlet.device.protocol import MAX_LINE
from driftlet.device.transport import Transport

ASK = b"!\n"
"""A guard answers this, like any line that it refuses, with its challenge."""
CHALLENGE = re.compile(rb"!([0-9a-f]{16}) ([0-9a-f]{32})\n")
_REFUSALS = 5
"""Of one command, signed for the right challenge, after which noise is no longer the likely cause."""


def sign(key: bytes, challenge: bytes, command: bytes) -> tuple[bytes, bytes]:
    """The signed line, and the challenge that follows it. The line has no `>`, so an unguarded core ignores it."""
    mac = hmac.digest(key, challenge + command, "sha256")
    return b"!" + mac[:16].hex().encode() + command[1:], mac[16:]


class Signed:
    """A transport to a guarded device. Each `write` is one command."""

    def __init__(self, inner: Transport, key: bytes) -> None:
        self.name, self.clock, self.close = inner.name, inner.clock, inner.close
        self._inner, self._key = inner, key
        self._challenge = self._next = self._command = self._rest = b""
        self._may_repeat, self._refusals = False, 0

    def write(self, data: bytes) -> None:
        if data != self._command:
            self._challenge, self._command, self._refusals = self._next, data, 0
        self._may_repeat = True
        self._send()

    def _send(self) -> None:
        line, self._next = sign(self._key, self._challenge, self._command) if self._challenge else (ASK, b"")
        self._inner.write(line)

    def read(self, timeout: float) -> bytes:
        received = self._rest + self._inner.read(timeout)
        end = len(received) if len(received) > MAX_LINE else received.rfind(b"\n") + 1
        lines, self._rest = received[:end], received[end:]
        if found := CHALLENGE.findall(lines):
            self._challenged(bytes.fromhex(found[-1][1].decode()))
        return CHALLENGE.sub(b"", lines)

    def _challenged(self, challenge: bytes) -> None:
        if challenge == self._challenge:
            self._refusals += self._may_repeat
            self._may_repeat = False
            if self._refusals >= _REFUSALS:
                self._refusals = 0
                raise LinkError(f"{self.name} refuses this fleet's key; give it one with `driftlet key`")
        elif self._may_repeat:  # the core runs a repeated command only once
            self._challenge, self._may_repeat = challenge, False
            self._send()
        else:
            self._challenge = self._next = challenge


class Guard:
    """driftlet_guard.h."""

    def __init__(self, key: bytes | None, device: str, seed: bytes | None = None) -> None:
        self._key, self._state = ffi.new("uint8_t[32]", key) if key else ffi.NULL, ffi.new("driftlet_guard_t *")
        lib.driftlet_guard_start(self._state, self._key, int(device, 16), seed or secrets.token_bytes(16))

    def take(self, data: bytes) -> bytes:
        """The commands in it that were rightly signed."""
        passed = ffi.new("uint8_t[]", len(data) + len(self._state.line))
        return ffi.buffer(passed, lib.guard_filter(self._state, data, len(data), passed))[:]

    def challenge(self) -> bytes:
        """The line for the host, if it needs one."""
        text = ffi.new("uint8_t[64]")
        return ffi.buffer(text, lib.driftlet_guard_challenge(self._state, text))[:]
