"""The instructions that MicroPython adds to a window, on the emulated Cortex-M4F."""
