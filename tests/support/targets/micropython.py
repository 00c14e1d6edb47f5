"""firmware/micropython/main.py, over each native module and over the user C module."""

from support.micropython import BUILT_IN, CORTEX_M4, RV32, UNIX

TARGETS = [UNIX, CORTEX_M4, RV32, BUILT_IN]
