"""Samples with the heap locked, for a host that reads nothing. The sensor stalls once, and in the end it fails."""

import io
from array import array
from time import sleep_ms, ticks_diff, ticks_us

import micropython

import driftlet

STALL, FAILURE = 340, 600
reading, times, ends, count = array("h", [0]), array("i", bytes(4 * 4096)), array("i", bytes(4 * 64)), 0


class Stuck(io.IOBase):
    def ioctl(self, request, flags):
        return 0


def read():
    global count
    times[count] = ticks_us()
    count += 1
    if count == STALL:
        sleep_ms(100)
    if count == FAILURE:
        micropython.heap_unlock()
    if count > FAILURE:
        raise OSError(19)
    reading[0] = count * count * 31 % 401
    return reading


device = driftlet.Device(stream=Stuck())
windows = device.watch(read)
micropython.heap_lock()
for _ in windows:
    ends[device.windows - 1] = count
    if device.windows == 40:
        break
kinds = []
while event := device.event():
    kinds.append(event.kind)
print("result", ([ticks_diff(time, times[0]) for time in times[:STALL]], list(ends[:7]), kinds))
