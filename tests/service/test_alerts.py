"""Alerts, to commands and to a webhook on loopback."""

import http.server
import json
import sys
import threading

import pytest

from driftlet.agent.service import Command, Webhook
from driftlet.agent.service.courier import AT_ONCE, RETRIES, Courier
from driftlet.agent.service.silence import Silences
from driftlet.agent.store import Store
from driftlet.errors import DriftletError
from driftlet.shell import command_line
from support.stocked import add_device
from support.waiting import until


def deliver(store, channel):
    store.deliveries.subscribe([channel.name])
    store.deliveries.queue()
    Courier(store, channel)()


class Held:
    """A channel that keeps each alert waiting until it is opened."""

    name = "held"

    def __init__(self):
        self.opened, self.begun = threading.Event(), []

    def send(self, alert):
        self.begun.append(alert["text"])
        self.opened.wait()


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.status = [], 204
        server.channel = Webhook(f"http://127.0.0.1:{server.server_port}/secret-token")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_alerts_wait_through_an_outage_and_a_restart(plant, hook):
    plant.drift()
    hook.status = 503
    deliver(plant.store, hook.channel)
    hook.got.clear()
    hook.status = 204
    with Store(plant.folder) as store:
        store.clock = lambda: plant.now + RETRIES[0]
        for _ in range(2):
            deliver(store, hook.channel)
    assert [(alert["kind"], alert["device"]) for alert in hook.got] == [
        (k, plant.machine.id) for k in ("drift", "question")
    ]
    assert hook.got[0]["detail"]["unit"] == "dB"


@pytest.mark.parametrize("status", [500, 302])
def test_retries_are_bounded(plant, hook, status):
    hook.status = status
    plant.store.timeline.add(None, "test", "words", urgent=True)
    for _ in range(15):
        deliver(plant.store, hook.channel)
        plant.now += 86_400
    assert len(hook.got) == len(RETRIES) + 1
    assert "given up" in plant.told("note")[-1]
    assert "secret-token" not in "".join(plant.told("note"))


def test_a_slow_channel_serves_many_devices_at_once_and_each_in_order(plant):
    store, channel, devices = plant.store, Held(), [f"d{number}" for number in range(AT_ONCE + 4)]
    with store.transaction():
        for device in devices:
            add_device(store, device)
            for kind in ("drift", "escalate", "recall"):
                store.timeline.add(device, kind, "", urgent=True)
    courier = threading.Thread(target=deliver, args=(store, channel), daemon=True)
    courier.start()
    until(lambda: len(channel.begun) >= AT_ONCE)
    assert sorted(channel.begun) == sorted(f"{device}: drift: " for device in devices[:AT_ONCE])
    channel.opened.set()
    courier.join()
    for device in devices:
        kinds = [text.split(": ")[1] for text in channel.begun if text.startswith(f"{device}:")]
        assert kinds == ["drift", "escalate", "recall"]


def test_what_a_killed_agent_was_sending_goes_first_when_its_lease_ends(plant):
    store, channel = plant.store, Held()
    channel.opened.set()
    store.deliveries.subscribe([channel.name])
    for kind in ("first", "second"):
        store.timeline.add(None, kind, "", urgent=True)
    store.deliveries.queue()
    assert len(store.deliveries.take(channel.name, AT_ONCE, 10)) == 1
    deliver(store, channel)
    assert channel.begun == []
    plant.now += 10
    deliver(store, channel)
    assert channel.begun == ["first: ", "second: "]


def test_an_agent_with_no_channel_leaves_anothers_alerts_to_it(plant, hook):
    plant.store.deliveries.subscribe([hook.channel.name])
    plant.store.timeline.add(None, "test", "words", urgent=True)
    with Store(plant.folder) as other:
        other.clock = plant.store.clock
        other.deliveries.subscribe([])
        other.deliveries.queue()
    deliver(plant.store, hook.channel)
    assert [alert["kind"] for alert in hook.got] == ["test"]


def test_text_reaches_a_command_as_text(plant, tmp_path):
    out, text = tmp_path / "out", 'it\'s "worn"; $(echo 1) `echo 2` %PATH% é'
    script = "import json, os, sys; both = json.load(sys.stdin)['text'], os.environ['DRIFTLET_TEXT']; "
    script += "json.dump(both, open(sys.argv[1], 'w'))"
    channel = Command(command_line(sys.executable, "-c", script, str(out)))
    plant.store.timeline.add(None, "test", text, urgent=True)
    deliver(plant.store, channel)
    assert json.loads(out.read_text()) == [f"test: {text}"] * 2


def test_channels_that_will_not_do():
    with pytest.raises(DriftletError, match="took over"):
        Command(command_line(sys.executable, "-c", "import time; time.sleep(60)"), timeout=0.1).send({})
    for make, words in (
        (Command, "no-such-program"),
        (Command, "echo 'open"),
        (Command, ""),
        (Webhook, "hooks.example/x"),
    ):
        with pytest.raises(DriftletError):
            make(words)


def test_silence_is_told_once_and_not_while_the_device_waits_for_a_busy_agent(plant):
    silences, owner = Silences(plant.store, 60), plant.keeper.owner
    plant.step()
    plant.now += 100
    silences.tell({"port"}, set())
    plant.store.devices.renew([owner], -1)
    silences.tell({"port"}, {owner})
    plant.keeper.close("unplugged")
    silences.tell({"another port"}, set())
    Silences(plant.store, 60).tell({"port"}, set())  # an agent that has only just started
    assert plant.told("offline") == []
    for _ in range(2):
        silences.tell({"port"}, set())
    plant.step()
    assert (["unplugged" in text for text in plant.told("offline")], len(plant.told("online"))) == ([True], 1)
