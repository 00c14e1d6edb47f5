"""Alerts, to commands and to a webhook on loopback."""

import http.server
import json
import shlex
import sys
import threading

import pytest

from driftlet.agent.service import Command, Webhook
from driftlet.agent.service.alerts import RETRIES, deliver
from driftlet.agent.service.silence import Silences
from driftlet.agent.store import Store
from driftlet.errors import DriftletError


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
    plant.store.deliveries.queue([hook.channel.name])
    deliver(plant.store, hook.channel)
    hook.got.clear()
    hook.status = 204
    with Store(plant.folder) as store:
        store.clock = lambda: plant.now + RETRIES[0]
        for _ in range(2):
            store.deliveries.queue([hook.channel.name])
            deliver(store, hook.channel)
    assert [(alert["kind"], alert["device"]) for alert in hook.got] == [
        (k, plant.machine.id) for k in ("drift", "question")
    ]
    assert hook.got[0]["detail"]["unit"] == "dB"


@pytest.mark.parametrize("status", [500, 302])
def test_retries_are_bounded(plant, hook, status):
    hook.status = status
    plant.store.timeline.add(None, "test", "words", urgent=True)
    plant.store.deliveries.queue([hook.channel.name])
    for _ in range(15):
        deliver(plant.store, hook.channel)
        plant.now += 86_400
    assert len(hook.got) == len(RETRIES) + 1
    assert "given up" in plant.told("note")[-1]
    assert "secret-token" not in "".join(plant.told("note"))


def test_text_reaches_a_command_as_text(plant, tmp_path):
    out, text = tmp_path / "out", 'it\'s "worn"; $(echo 1) `echo 2` %PATH% é'
    script = "import json, os, sys; both = json.load(sys.stdin)['text'], os.environ['DRIFTLET_TEXT']; "
    script += "json.dump(both, open(sys.argv[1], 'w'))"
    channel = Command(shlex.join([sys.executable, "-c", script, str(out)]))
    plant.store.timeline.add(None, "test", text, urgent=True)
    plant.store.deliveries.queue([channel.name])
    deliver(plant.store, channel)
    assert json.loads(out.read_text()) == [f"test: {text}"] * 2


def test_channels_that_will_not_do():
    with pytest.raises(DriftletError, match="took over"):
        Command(shlex.join([sys.executable, "-c", "import time; time.sleep(60)"]), timeout=0.1).send({})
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
