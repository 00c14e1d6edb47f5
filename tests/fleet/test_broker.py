"""Gateways and agents, through a real broker."""

import contextlib
import shutil
import subprocess
import sys
import time

import pytest

from driftlet.agent.service import Options, Service
from driftlet.device import RefusedError
from driftlet.device.board import Board
from driftlet.device.protocol import encode, model_crc
from driftlet.errors import DriftletError
from driftlet.fleet.broker import LARGEST, PASSWORD, Broker
from driftlet.fleet.gateway import Gateway
from driftlet.fleet.keys import Keys
from driftlet.fleet.line import Line, Remote
from driftlet.fleet.pool import Pool
from support.mosquitto import Mosquitto
from support.story import Story, first_model
from support.swarm import GuardedBoard, Swarm
from support.waiting import until

STORY, ID = Story(), f"{7:016x}"


class Port:
    """A board in real time."""

    name, clock = "the port", staticmethod(time.monotonic)

    def __init__(self, board):
        self.board, self.lines = board, []

    def write(self, data):
        self.lines.append(data)
        self.board.write(data)

    def read(self, timeout):
        return self.board.read() or time.sleep(min(timeout, 0.002)) or b""

    def close(self):
        pass


@pytest.fixture
def stack():
    with contextlib.ExitStack() as made:
        yield made


@pytest.fixture
def keys(tmp_path):
    return Keys(tmp_path / "secret", create=True)


@pytest.fixture
def connect(stack, tmp_path):
    url = stack.enter_context(Mosquitto(tmp_path)).url
    return lambda: stack.enter_context(Broker(url))


def bridged(stack, connect, port, key, **options):
    gateway = stack.enter_context(contextlib.closing(Gateway(connect(), {"port": lambda: port}, **options)))
    until(lambda: gateway.devices)
    return Remote(Line(connect(), ID), key)


def test_a_board_with_a_key_is_updated_through_a_gateway_that_has_no_secret(stack, connect, keys):
    port = Port(GuardedBoard(STORY.first, 7, keys.of(ID)))
    device = bridged(stack, connect, port, keys.of(ID), keys=lambda: pytest.fail("it asked for the secret"))
    assert device.push(STORY.second, 1, base=STORY.first).model_crc == model_crc(STORY.second)


def test_a_board_with_no_key_is_only_watched(stack, connect, keys):
    port = Port(Board(STORY.first, device_id=7))
    device, other = bridged(stack, connect, port, keys.of(ID), keys=lambda: keys), connect()
    for line in (encode(1, 1, "pause", 1), b"!" + b"0" * 32 + encode(1, 2, "pause", 1)):
        other.publish("down", ID, line)
    for change in (lambda: device.push(STORY.second, 1), device.pause_sensor, lambda: device.feed(STORY.windows(0, 1))):
        with pytest.raises(RefusedError, match="it has no key"):
            change()
    assert device.class_names() == ["healthy", "worn"]
    assert not any(verb in line for line in port.lines for verb in (b"pause", b"begin", b"feed"))


def test_a_gateway_may_be_trusted_to_update_a_board_with_no_key(stack, connect, keys):
    port = Port(Board(STORY.first, device_id=7))
    device = bridged(stack, connect, port, keys.of(ID), keys=lambda: keys, update_keyless=True)
    assert device.push(STORY.second, 1, base=STORY.first).model_crc == model_crc(STORY.second)


def test_a_second_agent_takes_its_share_and_gives_it_back(stack, connect, keys, tmp_path):
    first_model(STORY).save(tmp_path / "model")
    stack.callback(Swarm(connect(), keys, STORY.first, 20).close)

    def agent():
        service = stack.enter_context(Service(tmp_path / "model", options=Options(health=False)))
        pool = stack.enter_context(Pool(service, connect(), keys))
        return pool, lambda: {name for name, keeper in list(service.keepers.items()) if keeper.device}

    _, first = agent()
    until(lambda: len(first()) == 20)
    pool, second = agent()
    until(lambda: first() and second() and len(first() ^ second()) == 20)
    pool.close()
    until(lambda: len(first()) == 20)


def test_devices_past_the_limit_are_told_of_and_oversized_messages_ignored(
    stack, connect, keys, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("driftlet.fleet.pool.MOST_DEVICES", 3)
    first_model(STORY).save(tmp_path / "model")
    service, broker = stack.enter_context(Service(tmp_path / "model", options=Options(health=False))), connect()
    pool = stack.enter_context(Pool(service, broker, keys))
    broker.publish("here", "flood", f"{99:016x}".encode().ljust(LARGEST + 1))
    stack.callback(Swarm(broker, keys, STORY.first, 5).close)
    until(lambda: len(service.owners()) == 3)
    pool.close()
    assert (len(service.keepers), caplog.text.count("Over 3 devices")) == (3, 1)


@pytest.mark.skipif(not all(map(shutil.which, ("openssl", "mosquitto_passwd"))), reason="needs openssl and mosquitto")
def test_tls_and_a_password(tmp_path, monkeypatch):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    (tmp_path / "users").write_text("agent:sesame\n")
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "users"], check=True)
    ca, both = tmp_path / "cert", tmp_path / "both"
    both.write_text(ca.read_text() + (tmp_path / "key").read_text())
    settings = f"certfile {ca}", f"cafile {ca}", f"keyfile {tmp_path}/key", f"password_file {tmp_path}/users"
    with Mosquitto(tmp_path, *settings, "require_certificate true") as server:
        url = f"mqtts://agent@127.0.0.1:{server.port}"
        monkeypatch.setenv(PASSWORD, "sesame")
        with Broker(url, ca, both) as broker:
            assert broker.connected
        with pytest.raises(DriftletError, match="not trusted"):
            Broker(url, None, both).open(wait=True)
        with pytest.raises(DriftletError, match="Not authorized"):
            Broker(url, ca, both, "barley").open()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mqtts://agent:sesame@127.0.0.1", PASSWORD),
        ("http://agent:sesame@127.0.0.1", "no broker's URL"),
        ("mqtt://127.0.0.1:port", "no broker's URL"),
        ("mqtt://127.0.0.1/a+", "no broker's URL"),
        ("mqtt://agent@broker.invalid", "not encrypted"),
    ],
)
def test_a_bad_url_is_refused_before_any_connection_and_not_repeated(url, cause):
    pytest.importorskip("paho.mqtt")
    with pytest.raises(DriftletError, match=cause) as caught:
        Broker(url, password="sesame")
    assert "sesame" not in str(caught.value)


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    assert "driftlet[fleet]" in cli("gateway", "--port", "loop://", "--broker", "mqtt://127.0.0.1").output
