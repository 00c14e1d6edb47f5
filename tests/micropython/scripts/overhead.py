"""Runs on the board, whose `ticks_cpu` counts instructions. Each loop is counted whole, as an application writes it."""

import gc
from array import array
from time import ticks_cpu, ticks_diff

gc.collect()
free = gc.mem_free()
import driftlet

gc.collect()
print("module_bytes=%d" % (free - gc.mem_free()))
free = gc.mem_free()
device = driftlet.Device()
gc.collect()
print("device_bytes=%d" % (free - gc.mem_free()))

with open("readings.bin", "rb") as file:
    windows = []
    while data := file.read(2 * device.window):
        windows.append(array("h", data))


def whole(device, windows):
    for window in windows:
        device.add(window)


def whole_served(device, windows):
    for window in windows:
        if device.add(window) and device.drifted:
            break
        device.poll()


def singly(device, windows):
    reading = array("h", [0])
    for window in windows:
        for reading[0] in window:
            device.add(reading)


def values(device, windows):
    reading = [0]
    for window in windows:
        for reading[0] in window:
            device.add(reading)


for name, loop in (("window", whole), ("served", whole_served), ("singly", singly), ("values", values)):
    device = None
    gc.collect()
    device = driftlet.Device(baud=None)
    while device.poll():
        pass
    start = ticks_cpu()
    loop(device, windows)
    print("%s=%d" % (name, ticks_diff(ticks_cpu(), start) // len(windows)))
    assert device.windows == len(windows)
