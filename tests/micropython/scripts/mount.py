"""Runs on the emulated board at each reset, after a line that gives START and FILES."""
# ruff: noqa: F821

import os
import sys

import uctypes
import vfs

BLOCK, BLOCKS = 4096, 64


class Disk:
    memory = memoryview(uctypes.bytearray_at(START + (1 << 20), BLOCK * BLOCKS))

    def readblocks(self, block, data, offset=0):
        start = block * BLOCK + offset
        data[:] = self.memory[start : start + len(data)]

    def writeblocks(self, block, data, offset=0):
        start = block * BLOCK + offset
        self.memory[start : start + len(data)] = data

    def ioctl(self, request, argument):
        return {4: BLOCKS, 5: BLOCK}.get(request, 0)


class Machine:
    @staticmethod
    def unique_id():
        return b"emulated-chip"


sys.modules["machine"] = Machine()
sys.path.append("/lib")
try:
    vfs.mount(vfs.VfsLfs2(Disk(), progsize=256), "/")
except OSError:
    vfs.VfsLfs2.mkfs(Disk(), progsize=256)
    vfs.mount(vfs.VfsLfs2(Disk(), progsize=256), "/")
    for name, size in FILES:
        folder = name.rpartition("/")[0]
        if folder and folder not in os.listdir():
            os.mkdir(folder)
        with open(name, "wb") as file:
            file.write(uctypes.bytearray_at(START, size))
        START += size
