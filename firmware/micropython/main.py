"""Watches the sensor in sensor.py, and talks to a host over the REPL's port.

Ctrl-C stops it and leaves `device` at the REPL. `run()` goes on from there, and Ctrl-D starts afresh.
"""

import gc
import os
import time

gc.collect()  # so that the heap stays in one piece for the model
import driftlet

sensor = __import__("sensor") if "sensor.py" in os.listdir() else None
device = driftlet.Device(**getattr(sensor, "SETTINGS", {}))


def run():
    if sensor is None:
        print("There is no sensor.py, so nothing is being watched.")
        while True:
            if not device.poll():
                time.sleep_ms(1)
    show = getattr(sensor, "show", None)
    for _ in device.watch(sensor.read):
        if show:
            show(device)


try:
    run()
except KeyboardInterrupt:
    print("\nNot watching. run() goes on.")
