"""Load and faults, on loopback: simulated devices, Mosquitto, PostgreSQL, and two `driftlet agent` processes.

Every device changes its condition once a round, and some are sent a model of their own. The rounds are calm at first.
Then the broker is killed and started again, and then an agent is killed.
"""

import argparse
import contextlib
import http.server
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from driftlet.agent.store import Store
from driftlet.device.protocol import model_crc
from driftlet.fleet.broker import Broker
from driftlet.fleet.keys import Keys
from support import postgres
from support.link import readings
from support.mosquitto import Mosquitto
from support.story import CHANGE, Story, second_model
from support.swarm import Swarm
from support.waiting import until

STORY = Story()
MOST_OWN_MODELS = 100
WEBHOOK_SECONDS = 0.2
"""To answer, as a chat service might take."""


@contextlib.contextmanager
def webhook(heard):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.setdefault((alert["device"], alert["kind"], alert["id"]), time.time())
            time.sleep(WEBHOOK_SECONDS)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def usage(process):
    """Its peak memory in MB, and its seconds of CPU."""
    folder = Path(f"/proc/{process.pid}")
    ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
    peak = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1])
    return peak // 1024, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


class Run:
    def __init__(self, stack, count, seconds, patience, lease):
        self.seconds, self.patience, self.alerts, self.rounds = seconds, patience, {}, 0
        folder, self.model = Path(stack.enter_context(tempfile.TemporaryDirectory())), second_model(STORY)
        self.model.save(folder / "model")
        keys, place = Keys(folder / "secret", create=True), stack.enter_context(postgres.server())
        self.store = stack.enter_context(Store(place, create=True))
        self.mosquitto = stack.enter_context(Mosquitto(folder))
        self.swarm = Swarm(stack.enter_context(Broker(self.mosquitto.url)), keys, self.model.blob(), count)
        stack.callback(self.swarm.close)
        command = [sys.executable, "-m", "driftlet", "agent", folder / "model", "--broker", self.mosquitto.url]
        command += ["--store", place, "--secret", keys.path, "--lease", str(lease)]
        command += ["--webhook", stack.enter_context(webhook(self.alerts))]
        self.agents, quiet = [], {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        for _ in range(2):
            agent = subprocess.Popen(command, env=os.environ | {"no_proxy": "*", "OMP_NUM_THREADS": "1"}, **quiet)
            self.agents.append(stack.enter_context(agent))
            stack.callback(agent.kill)
        self.expected = dict.fromkeys(self.swarm.boards, model_crc(self.model.blob()))

    def wait(self, condition):
        until(lambda: condition() or time.sleep(len(self.expected) / 400), self.patience)

    def settled(self):
        devices = self.store.devices.all()
        return len(devices) == len(self.expected) and all(each.owned and each.state == "ok" for each in devices)

    def round(self, fault=lambda: None):
        """The fault comes when half of the devices have changed."""
        self.rounds += 1
        start = time.time()
        conditions = [readings(STORY.windows((self.rounds + at) % 2, CHANGE, self.rounds)) for at in (0, 1)]
        for at, device in enumerate(self.swarm.boards):
            time.sleep(max(0, start + at / len(self.expected) * self.seconds - time.time()))
            if at == len(self.expected) // 2:
                fault()
            self.swarm.change(device, *conditions)

    def send_own_models(self):
        for device in list(self.expected)[:: -(-len(self.expected) // MOST_OWN_MODELS)]:
            model = replace(self.model, classes=(device[-7:], "worn"))
            self.expected[device] = model_crc(model.blob())
            with self.store.transaction():
                self.store.versions.deploy(device, self.store.versions.add(device, model, "its own", 1))

    def restart_broker(self):
        self.mosquitto.kill()
        self.restart = threading.Timer(1, self.mosquitto.start)
        self.restart.start()

    def delays(self, kind="drift"):
        """From each such event to its alert at the webhook, by the time of the event. None while one is awaited."""
        raised = sorted((device, at) for (device, _), (what, at) in dict(self.swarm.raised).items() if what == kind)
        heard = sorted((device, n, at) for (device, what, n), at in dict(self.alerts).items() if what == kind)
        if [each[0] for each in raised] != [each[0] for each in heard]:
            return None
        return [(event[1], alert[2] - event[1]) for event, alert in zip(raised, heard, strict=True)]

    def stored(self):
        events = self.store.events.read(after=0, limit=10**7)
        return Counter((event.device, event.sequence, event.kind) for event in events)

    def drained(self):
        """Both of a change's alerts have come."""
        return self.delays() and self.delays("recall")


def run(count, seconds, patience=120, lease=10):
    """`seconds` is the length of a round, and `patience` the most for each wait."""
    with contextlib.ExitStack() as stack:
        began, it = time.time(), Run(stack, count, seconds, patience, lease)
        store, swarm, figures = it.store, it.swarm, {"devices": count}
        agents = "SELECT count(*) FROM fleet_agents"
        it.wait(it.settled)
        it.wait(lambda: store.scalar(sa.text(agents)) == 2)
        time.sleep(2)
        it.wait(it.settled)
        figures["seconds to start"] = round(time.time() - began)
        calm, before = time.time(), sum(usage(agent)[1] for agent in it.agents)
        it.round()
        it.wait(it.drained)
        faulty, cpu = time.time(), sum(usage(agent)[1] for agent in it.agents) - before
        figures["events a second, calm"] = round(len(swarm.raised) / (faulty - calm), 1)
        figures["events a second of the agents' CPU"] = round(len(swarm.raised) / cpu, 1)
        figures["p95 seconds to an alert, calm"] = p95([delay for _, delay in it.delays()])
        figures["MB of each of two agents"] = max(usage(agent)[0] for agent in it.agents)
        print(json.dumps(figures), file=sys.stderr)
        it.round(lambda: (it.send_own_models(), it.restart_broker()))
        it.restart.join()
        it.round(it.agents[0].kill)
        it.wait(lambda: not store.requests.waiting())
        raised = lambda: {(*name, kind) for name, (kind, _) in dict(swarm.raised).items()}  # noqa: E731
        with contextlib.suppress(AssertionError):
            it.wait(lambda: raised() <= it.stored().keys())
        stored = it.stored()
        timeline = Counter(
            (a.device, a.kind) for a in store.timeline.read(after=0, limit=10**7) if a.source == "device"
        )
        alerting = Counter((device, kind) for device, _, kind in raised() if kind != "anomaly")
        figures |= {
            "events": len(raised()),
            "lost": len(raised() - stored.keys()) + (alerting - timeline).total(),
            "counted twice": (stored - Counter(raised())).total() + (timeline - alerting).total(),
        }
        it.wait(it.drained)
        late = [delay for at, delay in it.delays() if at >= faulty]
        figures["p95 seconds to an alert, through the faults"] = p95(late)
        figures["MB of the agent that was left"] = usage(it.agents[1])[0]
        figures["MB of the broker"] = usage(it.mosquitto.process)[0]
        it.agents[1].kill()
        infos = {device: swarm.info(device) for device in swarm.boards}
        figures["raised, by the devices' own counters"] = sum(info["event"] for info in infos.values())
        figures["models of their own"] = len(set(it.expected.values()) - {model_crc(it.model.blob())})
        figures["wrong models"] = sum(
            not crc == int(infos[device].fields["model"], 16) == store.versions.get(device).crc
            for device, crc in it.expected.items()
        )
        return figures | {"load average": round(os.getloadavg()[0], 1), "seconds": round(time.time() - began)}


def p95(values):
    return round(float(np.percentile(values, 95)), 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", type=int, choices=range(2, 1001), metavar="DEVICES", help="2 to 1,000")
    parser.add_argument("--round", type=int, choices=range(1, 121), default=10, metavar="SECONDS")
    options = parser.parse_args()
    found = run(options.devices, options.round, patience=420)
    print(json.dumps(found, indent=2))
    sys.exit(bool(found["lost"] or found["counted twice"] or found["wrong models"]))
