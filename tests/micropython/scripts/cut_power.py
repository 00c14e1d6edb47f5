"""Runs a host's commands over a real file system. Before, halfway through and after each change to the disk, a second
device boots from a copy of it. Prints, for each of the host's steps, the models that booted."""

import vfs
from case import BLOB, FILE_SYSTEM, STEPS

import driftlet

BLOCK, BLOCKS = 512, 192
FileSystem = getattr(vfs, FILE_SYSTEM)


class Disk:
    def __init__(self, memory):
        self.memory, self.changed = memory, lambda: None

    def readblocks(self, block, data, offset=0):
        start = block * BLOCK + offset
        data[:] = self.memory[start : start + len(data)]

    def writeblocks(self, block, data, offset=0):
        start = block * BLOCK + offset
        for size in (len(data) // 2, len(data)):
            self.memory[start : start + size] = data[:size]
            self.changed()

    def ioctl(self, request, block):
        if request == 6:
            self.writeblocks(block, b"\xff" * BLOCK)
        return {4: BLOCKS, 5: BLOCK}.get(request, 0)


def boot():
    vfs.mount(FileSystem(Disk(bytearray(disk.memory))), "/copy")
    crc = driftlet.Device("/copy/data").model_crc
    vfs.umount("/copy")
    booted[-1].append(crc)


disk, booted = Disk(bytearray(BLOCK * BLOCKS)), []
FileSystem.mkfs(disk)
mounted = FileSystem(disk)
mounted.mkdir("data")
with mounted.open("data/model.bin", "wb") as file:
    file.write(BLOB)
vfs.mount(mounted, "/disk")
device = driftlet.Device("/disk/data")
disk.changed = boot
for commands in STEPS:
    booted.append([])
    boot()
    for command in commands:
        device.receive(command)
        while device.transmit(bytearray(256)):
            pass
print("result", booted)
