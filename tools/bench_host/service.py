"""The agent, its store and its dashboard, on simulated devices and a store that is filled as 90 days would fill it."""

import contextlib
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import driftlet
from bench_host.timing import Bench, Cost
from driftlet.agent.local_time import iso
from driftlet.agent.service.courier import Courier
from driftlet.agent.store import Store
from driftlet.dashboard import serving
from driftlet.data import simulate
from driftlet.data.plurals import counted
from driftlet.device import virtual
from driftlet.fleet import standin
from driftlet.model import Model
from driftlet.model.compact import Labelled, Summary
from driftlet.train.compact import compress
from support import stocked
from support.fleet_load import usage
from support.mosquitto import Mosquitto
from support.plant import STORY, Machine, Plant
from support.story import second_model
from support.waiting import until

_WATCHED = 6
"""Seconds of a command that runs until it is stopped."""


def run(bench: Bench) -> None:
    model = driftlet.fit(simulate.condition(14, 900, seed=41))
    model.save(bench.folder / "model")
    bench.command("key --device", "1 device", "key", "--device", "2a", "-o", "sketch", "--secret", "secret")
    _running(bench, model)
    _events(bench)
    with Store(bench.folder / "model", create=True) as store:
        busiest, episode = _fill(store, model, bench.scale)
        _pages(bench, store, busiest, episode)
        _commands(bench, store, busiest)
        _chores(bench, store)
    _summaries(bench, model)


def _running(bench: Bench, model: Model) -> None:
    readings = simulate.rig("healthy", 14, 2000, seed=42).reshape(-1, 1)
    with contextlib.ExitStack() as stack:
        ports = []
        for number in range(1, bench.scale + 1):
            url = stack.enter_context(virtual.running(model.blob(), readings, simulate.RATE_HZ, device_id=number))
            ports += ["--port", url]
        store = stack.enter_context(Store(bench.folder / "running.db", create=True))
        with _started(bench, "agent", "model", "--store", "running.db", *ports) as agent:
            until(lambda: [device.state for device in store.devices.all()] == ["ok"] * bench.scale)
            _note_a_minute(bench, "agent --port", agent)
        broker = stack.enter_context(Mosquitto(bench.folder)).url
        with _started(bench, "gateway", "--broker", broker, "--secret", "secret", *ports) as gateway:
            _note_a_minute(bench, "gateway", gateway)


@contextlib.contextmanager
def _started(bench: Bench, *arguments: str) -> Iterator[subprocess.Popen]:
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-m", "driftlet", *arguments], cwd=bench.folder, **quiet) as process:
        try:
            yield process
            assert process.poll() is None, f"{arguments[0]} ended by itself"
        finally:
            process.terminate()


def _note_a_minute(bench: Bench, title: str, process: subprocess.Popen) -> None:
    """From when its memory has stopped growing, so that its imports are over."""
    size, earlier = counted(bench.scale, "device"), (-1, 0.0)
    while (now := usage(process))[0] > earlier[0]:
        earlier = now
        time.sleep(2)
    bench.note(f"{title}, to start", Cost(size, earlier[1], earlier[0]))
    time.sleep(_WATCHED)
    peak, after = usage(process)
    bench.note(f"{title}, a quiet minute", Cost(size, (after - now[1]) * 60 / _WATCHED, peak))


def _events(bench: Bench) -> None:
    second_model(STORY).save(bench.folder / "story")
    plant, changes = Plant(bench.folder / "story", Machine(blob=STORY.second)), 50 * bench.scale
    plant.step()
    bench.call(
        "Keeper.step", f"{changes} changes", lambda: [plant.run(1 - at % 2, 40) for at in range(changes)], repeats=1
    )
    assert plant.kinds.count("recall") == changes
    plant.store.close()


def _fill(store: Store, model: Model, scale: int) -> tuple[str, int]:
    """Each device has a question. The first has the longest history, which at ten times is all that is kept."""
    devices = [f"{number:016x}" for number in range(1, 100 * scale + 1)]
    with store.transaction():
        for number, device in enumerate(devices):
            stocked.add_device(store, device, f"pump {number}", "drifted")
        stocked.add_history(store, devices[1:], 60, 500)
        stocked.add_history(store, devices[:1], 2000 * scale, 2000 * scale)
        episodes = [stocked.add_episode(store, device, model)[0] for device in devices]
        for _ in range(10 * scale):
            store.versions.add(devices[0], model, "a later one")
    return devices[0], episodes[0]


def _pages(bench: Bench, store: Store, device: str, episode: int) -> None:
    """Over loopback, so the client's time counts too."""
    opener, size = urllib.request.build_opener(urllib.request.ProxyHandler({})), f"{100 * bench.scale:,} devices"
    pages = {
        "Devices": "",
        "Questions": "questions",
        "Timeline": "timeline",
        "a device": f"devices/{device}",
        "its versions": f"devices/{device}/model",
        "an episode": f"episodes/{episode}",
        "plot of a day": f"devices/{device}/timeline.svg?span=day",
        "plot of 3 months": f"devices/{device}/timeline.svg?span=3+months",
        "plot of a spectrum": f"episodes/{episode}/spectrum.svg",
        "plot of the latent": f"episodes/{episode}/latent.svg",
    }

    def fetch(url: str) -> None:
        with opener.open(url) as response:
            response.read()

    with serving(store, "0") as url:
        for title, path in pages.items():
            bench.call(f"dashboard: {title}", size, partial(fetch, url + path))


def _commands(bench: Bench, store: Store, device: str) -> None:
    questions, size = store.questions.read(), f"{100 * bench.scale:,} devices"
    rows = (
        f"{iso(one.start - day * 86_400 - 1)},{iso(one.end - day * 86_400)},healthy,{one.device}\n"
        for one in questions
        for day in range(30)
    )
    (bench.folder / "ranges.csv").write_text("start,end,label,device\n" + "".join(rows))
    bench.command("devices", size, "devices", "model")
    bench.command("label --list", size, "label", "model", "--list")
    bench.command("label QUESTION ANSWER", size, "label", "model", questions[0].id, "fault")
    bench.command("label --labels", f"{size}, 30 ranges each", "label", "model", "--labels", "ranges.csv")
    assert not store.questions.waiting()
    bench.command("versions", f"{10 * bench.scale} versions", "versions", "model", "--device", device)
    bench.command("versions -o", size, "versions", "model", "--device", device, "-o", "learnt")


def _chores(bench: Bench, store: Store) -> None:
    devices, sent = [device.id for device in store.devices.all()] * 10, list[object]()
    store.deliveries.subscribe(["list"])
    with store.transaction():
        for device in devices:
            store.timeline.add(device, "drift", "the machine has changed", urgent=True)
    courier = Courier(store, SimpleNamespace(name="list", send=sent.append))
    store.deliveries.queue()
    bench.call("sending alerts", f"{len(devices):,} alerts", courier, repeats=1)
    assert len(sent) == len(devices)
    bench.call("the hourly retention", f"{100 * bench.scale:,} devices", partial(store.prune, 89.95), repeats=1)


def _summaries(bench: Bench, model: Model) -> None:
    batch = simulate.condition(23, 900 * bench.scale, seed=43).load()
    data, size = (
        Labelled(model.features.extract(batch.windows)[0], np.array(batch.labels)),
        f"{len(batch.labels):,} rows",
    )
    for method in ("cg", "ecg", "md", "pca", "dct", "cvae"):
        bench.call(f"compress, {method}", size, partial(compress, data, method, 6000), 1 if method == "cvae" else 2)
    sent = compress(data, "ecg", 6000).to_bytes()
    bench.call("Summary.restore, ecg", size, lambda: Summary.from_bytes(sent).restore())
    bench.call("standin.report", size, partial(standin.report, model, data))
    neighbour = standin.report(model, data)
    bench.call("build_stand_in", size, partial(standin.build_stand_in, model, [neighbour]), repeats=1)
    bench.call("neighbour_drift", size, partial(standin.neighbour_drift, model, neighbour, neighbour))
