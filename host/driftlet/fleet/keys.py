"""The fleet's secret, and the key of each device, which follows from it."""

import hmac
import os
import re
import secrets
from pathlib import Path

import platformdirs

from driftlet.errors import DriftletError

HEADER = "driftlet_key.h"
_FILE = re.compile(rb"\s*driftlet-secret-1 ([0-9a-f]{64})\s*")


def _write_private(path: Path, text: str) -> None:
    """Only its owner may read it, from the first moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)


def device_id(text: str) -> str:
    """As the link spells it.

    >>> device_id("0x2A")
    '000000000000002a'
    """
    if not re.fullmatch(r"(0x)?[0-9a-f]{1,16}", text, re.IGNORECASE) or not int(text, 16):
        raise DriftletError(f"{text!r} is no id for a device in a fleet; give it up to 16 hex digits, not all zero.")
    return f"{int(text, 16):016x}"


class Keys:
    """By default the secret is in the user's settings, and not in a model folder, which gets passed around."""

    def __init__(self, path: Path | None = None, create: bool = False) -> None:
        self.path = path = path or platformdirs.user_config_path("driftlet") / "fleet-secret"
        self.new = not path.exists()
        if self.new and not create:
            raise DriftletError(f"There is no secret at {path}; copy the fleet's there, or run `driftlet key`.")
        if self.new:
            _write_private(path, f"driftlet-secret-1 {secrets.token_hex(32)}\n")
        if not (found := _FILE.fullmatch(path.read_bytes())):
            raise DriftletError(f"{path} is not a fleet's secret; name the file that `driftlet key` made.")
        self._secret = bytes.fromhex(found[1].decode())

    def of(self, device: str) -> bytes:
        """It tells nothing of the secret, or of any other device's key."""
        return hmac.digest(self._secret, b"driftlet device key 1 " + device_id(device).encode(), "sha256")

    def write_header(self, device: str, folder: Path) -> Path:
        path, numbers = folder / HEADER, ", ".join(f"0x{byte:02x}" for byte in self.of(device))
        path.unlink(missing_ok=True)
        _write_private(
            path,
            f"/* The key of device {device_id(device)}, and of no other. Keep it out of version control. */\n"
            f"#include <stdint.h>\n\nstatic const uint8_t driftlet_key[32] = {{{numbers}}};\n",
        )
        return path
