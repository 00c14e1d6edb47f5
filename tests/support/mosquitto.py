"""A Mosquitto of a test's own, on loopback."""

import getpass
import shutil
import socket
import subprocess
import sys

import pytest


class Mosquitto:
    """It keeps nothing over a restart."""

    def __init__(self, folder, *settings):
        pytest.importorskip("paho.mqtt")
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self._program:
            pytest.skip("needs mosquitto")
        self._holder = socket.socket()  # so that nothing else is given the port before a start, or between two
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind(("127.0.0.1", 0))
        self.port = self._holder.getsockname()[1]
        if sys.platform != "linux":  # only there may the broker bind it too
            self._holder.close()
        self.url, self._settings = f"mqtt://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "set_tcp_nodelay true"]
        self._settings.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"]), ""]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        self._holder.close()

    def start(self):
        self.process = subprocess.Popen([self._program, "-c", self._settings], stderr=subprocess.PIPE, text=True)
        log = ""
        while " running" not in log:
            line = self.process.stderr.readline()
            assert line, log
            log += line
        self.process.stderr.close()  # it ignores SIGPIPE

    def kill(self):
        self.process.kill()
        self.process.wait()
