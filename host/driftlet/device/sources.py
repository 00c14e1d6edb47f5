"""Where the firmware's sources are."""

from pathlib import Path

from driftlet.errors import DriftletError


def firmware_root() -> Path:
    """The folder firmware/: inside an installed package, or else in the checkout. Copy from it, and never write to it.

    >>> (firmware_root() / "src" / "driftlet.h").is_file()
    True
    """
    package = Path(__file__).resolve().parents[1]
    for root in (package / "firmware", package.parents[1] / "firmware"):
        if (root / "src" / "driftlet.h").is_file():
            return root
    raise DriftletError(f"The firmware sources are missing from {package}; install driftlet again.")
