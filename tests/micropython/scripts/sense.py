"""Gives the windows in readings.bin to `add` in one FORM, with the heap locked, and prints the results."""

from array import array

import micropython
from case import FORM, TYPECODE, WINDOWS

import driftlet

FIELDS = 8
device = driftlet.Device()
channels = device.channels
results = array("H", bytes(2 * FIELDS * WINDOWS))
window = array(TYPECODE, [0] * device.window * channels)
reading = [0] * channels if FORM == "list" else array(TYPECODE, [0] * channels)
events = []


def give():
    if FORM == "block":
        return device.add(window)
    done = 0
    for start in range(len(window) // channels):
        for channel in range(channels):
            reading[channel] = window[start * channels + channel]
        done += device.add(reading)
    return done


def step(at):
    micropython.heap_lock()
    assert give() == 1
    results[at], results[at + 1] = device.class_index, device.concept
    results[at + 2], results[at + 3] = device.evidence, device.votes
    results[at + 4], results[at + 5], results[at + 6] = device.severity, device.drifted, device.usable
    results[at + 7] = device.label == "worn"
    device.poll()
    micropython.heap_unlock()


device.poll()
with open("readings.bin", "rb") as file:
    for index in range(WINDOWS):
        file.readinto(window)
        step(FIELDS * index)
        if event := device.event():
            events.append((event.kind, event.window))
print("\nresult", (list(results), events))
