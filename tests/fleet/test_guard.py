"""The firmware's guard, and the host's signing."""

import hmac
import random
import stat
import subprocess

import pytest

from driftlet.core._native import ffi, lib
from driftlet.device import Device, LinkError
from driftlet.device.protocol import encode, model_crc
from driftlet.errors import DriftletError
from driftlet.fleet.guard import ASK, CHALLENGE, Guard, Signed, sign
from driftlet.fleet.keys import Keys
from support.story import Story
from support.swarm import GuardedBoard

STORY, KEY = Story(), bytes(range(32))


def device_mac(key, message):
    mac = ffi.new("uint8_t[32]")
    lib.driftlet_hmac(key, len(key), message, len(message), mac)
    return bytes(mac)


def challenge_of(guard):
    guard.take(ASK)
    return bytes.fromhex(CHALLENGE.fullmatch(guard.challenge())[2].decode())


class Tapped(GuardedBoard):
    """It keeps what it is sent, and loses a share of the lines each way."""

    def __init__(self, key=KEY, loss=0.0):
        super().__init__(STORY.first, 7, key)
        self.lines, self._loss, self._random = [], loss, random.Random(1)

    def write(self, data):
        self.lines.append(data)
        if self._random.random() >= self._loss:
            super().write(data)

    def read(self, timeout=0):
        return b"".join(line for line in super().read(timeout).splitlines(True) if self._random.random() >= self._loss)

    @property
    def memory(self):
        return bytes(ffi.buffer(self.board.state)), self._flash.tobytes()


@pytest.mark.parametrize(
    ("key", "message", "mac"),
    [
        (b"\x0b" * 20, b"Hi There", "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"),
        (b"Jefe", b"what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"),
        (b"\xaa" * 20, b"\xdd" * 50, "773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe"),
        (bytes(range(1, 26)), b"\xcd" * 50, "82558a389a443c0ea4cc819899f2083a85f0faa3e578f8077a2e3ff46729665b"),
    ],
)
def test_the_mac_gives_the_answers_of_rfc_4231(key, message, mac):
    assert device_mac(key, message).hex() == mac


def test_the_mac_agrees_with_pythons_at_every_length():
    chance = random.Random(0)
    for size in range(300):
        key, message = chance.randbytes(size % 65), chance.randbytes(size)
        assert device_mac(key, message) == hmac.digest(key, message, "sha256")


@pytest.mark.parametrize("loss", [0, 0.1])
def test_a_signed_update_arrives_through_losses_and_a_reset(loss):
    board = Tapped(loss=loss)
    device = Device(Signed(board, KEY))
    board.reset()
    assert device.push(STORY.second, 1).model_crc == model_crc(STORY.second)
    assert device.rollback().model_crc == model_crc(STORY.first)


@pytest.mark.parametrize("reset", [False, True])
def test_no_old_or_unsigned_line_changes_a_byte_of_the_device(reset):
    board = Tapped()
    device = Device(Signed(board, KEY))
    device.push(STORY.second, 1)
    device.feed(STORY.windows(0, 1))
    device.poll()
    device.acknowledge()
    device.rollback()
    if reset:
        board.board.config.boot_id -= 1  # the same boot id again, so that only the guard stands in the way
        board.reset()
    before, old, boot = board.memory, list(board.lines), board.board.config.boot_id
    assert all(any(verb in line for line in old) for verb in (b"commit", b"rollback", b"feed", b"sync", b"hello"))
    plain = [encode(boot, 9, *command) for command in [("pause", 1), ("sync", 9, 9, 0), ("hello", 1), ("begin", 64)]]
    for line in [*old, *plain, *(sign(b"another key", challenge_of(board.guard), line)[0] for line in plain)]:
        board.write(line)
    assert board.memory == before
    board.write(sign(KEY, challenge_of(board.guard), plain[0])[0])
    assert board.memory != before


def test_any_changed_bit_or_noise_is_refused_and_spoils_nothing():
    guard, command = Guard(KEY, "7"), encode(2**32 - 1, 65535, "put", 4_000_000, data=bytes(160))
    line, _ = sign(KEY, challenge_of(guard), command)
    for bit in range(8 * len(line)):
        damaged = (int.from_bytes(line) ^ 1 << bit).to_bytes(len(line))
        assert not guard.take(damaged + b"\n")
    assert not guard.take(random.Random(0).randbytes(100_000) + b"!" + b"0" * 5000 + b"\n")
    assert guard.take(line + line) == command


@pytest.mark.parametrize("key", [None, bytes(32)])
def test_a_device_with_another_key_or_none_obeys_nobody(key):
    with pytest.raises(LinkError, match="refuses this fleet's key"):
        Device(Signed(Tapped(key), KEY))


def test_the_key_command_writes_a_private_header_that_compiles(cli, tmp_path):
    secret = tmp_path / "secret"
    said = cli("key", "--device", "0x2A", "-o", tmp_path, "--secret", secret).output
    keys = Keys(secret)
    assert cli("key", "--device", "2a", "-o", tmp_path, "--secret", secret).exit_code == 0
    assert secret.read_text().split()[1] not in said
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    main = '#include <stdio.h>\n#include "driftlet_key.h"\nint main(void) { fwrite(driftlet_key, 1, 32, stdout); }'
    (tmp_path / "main.c").write_text(main)
    subprocess.run(["cc", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "main") == keys.of("2a") != keys.of("2b")
    assert "no id for a device" in cli("key", "--device", "0", "-o", tmp_path, "--secret", secret).output
    with pytest.raises(DriftletError, match="not a fleet's secret"):
        Keys(tmp_path / "main.c", create=True)
