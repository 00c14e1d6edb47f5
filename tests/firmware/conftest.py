import contextlib

import pytest

from driftlet.device import Device
from support.story import Story, second_model
from support.targets import registry

TARGETS = registry()


def pytest_generate_tests(metafunc):
    if "url" in metafunc.fixturenames:
        port = metafunc.config.getoption("--port")
        metafunc.parametrize("url", [port] if port else list(TARGETS), indirect=True, scope="module")


@pytest.fixture(scope="module")
def url(request, tmp_path_factory):
    """The board given with --port, or each target in turn."""
    folder = tmp_path_factory.mktemp("target")
    if request.config.getoption("--port"):
        with models_kept(request.param, folder):
            yield request.param
        return
    target = TARGETS[request.param]
    if missing := target.missing():
        pytest.skip(f"{target.name} needs {' and '.join(missing)}")
    with target.start(Story().first, folder) as address:
        yield address


def undo_updates(device):
    while device.info().source.startswith("slot"):
        device.rollback()


@contextlib.contextmanager
def models_kept(url, folder):
    """Puts back the board's model and its concept, and the model that a rollback would bring."""
    kept, all_kept = [], False
    try:
        with Device.open(url) as device:
            while (info := device.info()).source.startswith("slot"):
                blob = device.read_blob()
                (folder / f"{info.source}.blob").write_bytes(blob)  # in case the run is killed
                device.rollback()
                kept.append((blob, info.concept_id))
        all_kept = True
        yield
    finally:
        with Device.open(url) as device:
            if all_kept:
                undo_updates(device)
            for blob, concept_id in reversed(kept):
                device.push(blob, concept_id)


@pytest.fixture(scope="module")
def story(url):
    """Models and windows that suit the device's sensor."""
    with Device.open(url) as device:
        info = device.info()
    story = Story(kind=info.kind, channels=info.channels, rate_hz=info.rate_hz, counts_per_unit=info.counts_per_unit)
    second_model(story)  # trained now, or a pause of the sensor could run out meanwhile
    return story


@pytest.fixture
def device(url, story):
    """With its sensor ignored, no episode, nothing to poll, and the story's first model freshly started."""
    with Device.open(url) as device:
        device.pause_sensor()
        device.push(story.first, 0, base=story.first)
        device.poll()
        device.acknowledge()
        yield device
