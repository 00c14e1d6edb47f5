"""A Mosquitto of a test's own, on loopback."""

import getpass
import shutil
import socket
import subprocess
import time

import pytest


def until(condition, seconds=60):
    """What `condition` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.1)
    return found


class Mosquitto:
    """It keeps nothing over a restart."""

    def __init__(self, folder, *settings):
        pytest.importorskip("paho.mqtt")
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self._program:
            pytest.skip("needs mosquitto")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self._settings = f"mqtt://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "set_tcp_nodelay true"]
        self._settings.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"]), ""]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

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
