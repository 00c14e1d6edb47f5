"""A neighbour stands in for a silent node."""

import json
import queue
from dataclasses import replace

from driftlet.fleet.broker import Broker
from driftlet.fleet.cover import Covers
from support.mosquitto import Mosquitto
from support.plant import STORY, Machine, Plant
from support.story import second_model
from support.waiting import until


def test_a_stand_in_is_refreshed_and_serves_only_while_the_node_is_silent(tmp_path):
    helper, node = plants = [Plant(tmp_path / "model", Machine(number), health=False) for number in (1, 2)]
    store, heard, node.now = helper.store, queue.Queue(), helper.now

    def after(seconds, *alive):
        for plant in plants:
            plant.now += seconds
        for plant in alive:
            plant.step()
        covers.plan()
        return helper.told("stand-in") + node.told("stand-in")

    def deploy(model):
        store.versions.deploy(node.machine.id, store.versions.add(node.machine.id, model, "a test's"))
        return after(1, *plants)

    def ask(window):
        sensor.publish("readings", node.machine.id, json.dumps({"id": 5, "window": window}).encode())
        until(lambda: covers.serve() or not heard.empty())
        return heard.get()

    with Mosquitto(tmp_path) as server, Broker(server.url) as broker, Broker(server.url) as sensor:
        sensor.listen("prediction", "+", lambda _, payload: heard.put(json.loads(payload)))
        covers = Covers(store, broker, lambda: [helper.keeper.owner], [[helper.machine.id, node.machine.id]])
        assert after(0, *plants) == []
        second = second_model(STORY)
        assert deploy(replace(second, resident=(1, 0))) == []  # another model, in the same condition
        (refreshed,) = deploy(replace(second, classes=("loose", "rubbing")))
        assert "beyond the tolerance" in refreshed

        assert "stands in for it" in after(20, helper)[-1]
        ready = queue.Queue()
        broker.listen("ready", "now", lambda *message: ready.put(message))
        until(lambda: sensor.publish("ready", "now", b"") or not ready.empty())  # so the readings are listened to
        for worn, label in enumerate(("loose", "rubbing")):
            answer = ask(STORY.windows(1, 1, 3, bool(worn))[0].tolist())
            assert answer == {"id": 5, "by": helper.machine.id, "label": label}
        for bad in ([1, 2], "text", [None] * 64, [[1], [1, 2]]):
            assert "64 by 1 numbers" in ask(bad)["error"]
        assert "stuck" in ask([7] * 64)["error"]
        assert "no longer" in after(1, *plants)[-1]
    for plant in plants:
        plant.store.close()
