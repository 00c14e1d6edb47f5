"""The examples that need more than a folder and a port: the tutorial, a fleet, and all that runs on a device."""

import re
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

import driftlet
from driftlet.agent.store import Store
from driftlet.data import simulate
from driftlet.device import Device, LinkError, protocol
from driftlet.device.board import Board
from driftlet.fleet.guard import Signed
from driftlet.fleet.keys import Keys
from support import micropython, postgres
from support.cpus import C_FLAGS
from support.gauges import weather
from support.link import kinds, readings
from support.manual import PAGES, runnable
from support.mosquitto import Mosquitto
from support.simulated.chips import Mpu6050
from support.simulated.machine import Compiler, Machine
from support.story import Story, first_model
from support.waiting import until

VOLTAGE, VIBRATION = Story(rate_hz=500), Story(channels=3, rate_hz=500, counts_per_unit=2000)


def await_device(place):
    with Store(place) as store:
        until(lambda: [device for device in store.devices.all() if device.status])


def test_the_tutorial(desk_with):
    flash, record, train, push, agent, label, versions, save = runnable("tutorial")

    def rig(speed, windows, seed):
        return simulate.rig("healthy", speed, windows, seed, channels=3).reshape(-1, 3)

    desk = desk_with(Board(None, channels=3), rig(10, 400, 0), simulate.RATE_HZ)
    for step in (flash, record, train, push):
        desk.run(step)
    with desk.running(agent) as await_saying:
        await_device("model")
        desk.sense(rig(10, 50, 1))
        desk.sense(rig(30, 200, 2))
        await_saying("  question ")
        desk.run(label)
        await_saying("now running concept 1")
        desk.sense(rig(10, 100, 3))
        await_saying("  recall ")
    assert "running" in desk.run(versions).splitlines()[1]
    desk.run(save)
    assert len(driftlet.load("learnt").concepts) == 2


def test_a_fleet(desk_with, tmp_path):
    secret, gateway, agent, key = (example for example in runnable("fleet") if not example.is_firmware)
    first_model(VOLTAGE).save(tmp_path / "model")
    desk = desk_with(Board(VOLTAGE.first), readings(VOLTAGE.windows(0, 10)), VOLTAGE.rate_hz)
    desk.run(secret)
    with Mosquitto(tmp_path) as broker, postgres.server() as database:
        desk.swaps |= {f"mqtts://{user}@broker.example": broker.url for user in ("gateway", "agent")}
        desk.swaps["postgresql://driftlet@db.example/plant"] = database
        with desk.running(gateway), desk.running(agent) as await_saying:
            await_device(database)
            desk.sense(readings(VOLTAGE.windows(1, 40)))
            await_saying("  drift ")
    desk.run(key)
    assert "driftlet_key" in Path("MySketch/driftlet_key.h").read_text()


NANO_MODULES = b"""
import sys

class Anything:
    OUT = 1
    def __init__(self, *arguments, **options): pass
    def value(self, level): pass
    def accel(self): return 0.0, 0.0, 1.0

def unique_id(): return b"nano"

IMU = I2C = Pin = Anything
sys.modules["machine"] = sys.modules["imu"]
"""
MICROPHONE = b'microphone = open("readings.bin", "rb")'


def skip_without(machine):
    if missing := machine.missing():
        pytest.skip(f"{machine.name} needs {' and '.join(missing)}")


def test_installing_on_micropython(cli, tmp_path, monkeypatch):
    sensor, install, _ = runnable("micropython")
    skip_without(micropython.BUILT_IN)
    pytest.importorskip("mpremote")
    monkeypatch.chdir(tmp_path)
    first_model(VIBRATION).save("model")
    Path("micropython").symlink_to(micropython.MPY_DIR)
    Path(sensor.file).write_text(sensor.text)
    with micropython.BUILT_IN.boot({"lib/imu.py": NANO_MODULES}, tmp_path) as url:
        result = cli(*install.text.split()[1:], "--port", url)
        assert result.exit_code == 0, result.output
        with Device.open(url) as device:
            assert device.info().model_crc == protocol.model_crc(VIBRATION.first)
            until(lambda: device.info().windows > 2)


def test_a_main_of_ones_own_on_micropython(tmp_path):
    *_, main = runnable("micropython")
    skip_without(micropython.BUILT_IN)
    windows = np.concatenate([VOLTAGE.windows(0, 20), VOLTAGE.windows(1, 40)])
    files = {main.file: main.text.encode(), "sensor.py": MICROPHONE, "readings.bin": windows.tobytes()}
    printed = micropython.BUILT_IN.run(micropython.BUILT_IN.installed(VOLTAGE.first) | files, tmp_path)
    assert re.search("healthy False.*True", printed, re.S)


def start(compiler, sketch, platform, story=VOLTAGE, chip=None):
    """On a simulated board whose machine has changed."""
    driftlet.export_model(first_model(story), sketch.parent)
    machine, signal = Machine(compiler.build(sketch, platform), chip), readings(story.windows(1, 100))[:, 0].tolist()
    machine.analog = lambda time: signal[round(time * story.rate_hz) % len(signal)]
    return machine


def heard(device, machine, seconds):
    machine.run(seconds)
    return [kind for kind in kinds(device.poll(0.5)) if kind not in ("anomaly", "escalate")]


def watches(compiler, sketch):
    machine = start(compiler, sketch, "nano33ble")
    machine.run(2)
    assert machine.pins[13]


def feels_vibration(compiler, sketch):
    motion = (readings(VIBRATION.windows(1, 100)) / VIBRATION.counts_per_unit).tolist()
    machine = start(compiler, sketch, "esp32", VIBRATION, Mpu6050(lambda number: motion[number % len(motion)]))
    assert heard(Device(machine), machine, 3) == ["drift"]


def learns(compiler, sketch):
    machine = start(compiler, sketch, "nano33ble")
    device = Device(machine)
    assert heard(device, machine, 2) == ["drift"]
    machine.pins[3] = 0
    machine.run(3)
    machine.pins[3] = 1
    assert heard(device, machine, 4) == ["deploy"]


def obeys_only_its_key(compiler, sketch):
    keys = Keys(sketch.with_name("secret"), create=True)
    keys.write_header("1234", sketch.parent)
    machine = start(compiler, sketch, "esp32")
    assert heard(Device(Signed(machine, keys.of("1234"))), machine, 2) == ["drift"]
    with pytest.raises(LinkError):
        Device(machine)


PROGRAM = """
#include <stdio.h>
#include "%s"
static driftlet_t device;
static uint64_t ram[8192];
int main(void) {
    driftlet_config_t config = {.model = driftlet_model, .model_size = sizeof driftlet_model, .ram = ram,
                                .ram_size = sizeof ram, .boot_id = 1};
    driftlet_start(&device, &config);
    %s
}
"""


def run_in_c(compiler, file, body, given):
    main, program = file.with_name("main.c"), file.with_name("program")
    main.write_text(PROGRAM % (file.name, body))
    subprocess.run(["cc", *C_FLAGS, main, compiler.folder / "core.o", "-o", program], check=True)
    return subprocess.check_output([program], input=given).decode()


def predicts(compiler, file):
    driftlet.export_model(driftlet.fit(*weather(400), target="humidity"), file.parent)
    rows, truth = weather(50, seed=1)
    body = """float row[2], value;
    while (fread(row, sizeof row, 1, stdin) && predict(&device, row, &value)) printf("%f ", value);"""
    values = np.array(run_in_c(compiler, file, body, rows.astype(np.float32).tobytes()).split(), float)
    assert np.abs(values - truth).mean() < truth.std() / 3


def sends_summaries(compiler, file):
    driftlet.export_model(first_model(VOLTAGE), file.parent)
    hello = b">00000000 1 hello 1"
    body = f"""char hello[] = "{hello.decode()}*{zlib.crc32(hello):08x}\\n", packet[200];
    int16_t reading;
    driftlet_receive(&device, hello, sizeof hello - 1);
    while (fread(&reading, sizeof reading, 1, stdin)) {{
        driftlet_add(&device, &reading, 1);
        fwrite(packet, 1, fill(&device, packet, sizeof packet), stdout);
    }}"""
    sent = run_in_c(compiler, file, body, VOLTAGE.windows(1, 120).tobytes())
    assert re.findall(r" (summary|sample) ", sent) == ["summary"]


CHECKS = {
    "Watch.ino": watches,
    "Vibration.ino": feels_vibration,
    "Teach.ino": learns,
    "Guarded.ino": obeys_only_its_key,
    "humidity.c": predicts,
    "radio.c": sends_summaries,
}


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    return Compiler(tmp_path_factory.mktemp("compiled"))


@pytest.mark.parametrize(
    "example",
    [example for page in PAGES if page != "micropython" for example in runnable(page) if example.is_firmware],
    ids=lambda example: example.file,
)
def test_firmware(example, compiler, tmp_path):
    (file := tmp_path / example.file).write_text(example.text)
    CHECKS[example.file](compiler, file)
