"""Putting driftlet on a board that runs MicroPython."""

from driftlet.device.micropython.install import Installation, install

__all__ = ["Installation", "install"]
