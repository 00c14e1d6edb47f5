import ast

import pytest

from support.lesson import Pupil
from support.micropython import BUILD, UNIX, make
from support.story import Story, first_model

SCRIPT = b"""
import driftlet
from array import array
device, window = driftlet.Device(), array("h", bytes(128))
with open("readings.bin", "rb") as file:
    while file.readinto(window):
        device.add(window)
        device.teach("racing")
print("result", (device.learn(), device.labels, driftlet.Device().model_crc))
"""


def test_a_script_learns_the_host_core_s_blob_and_keeps_it(tmp_path):
    if missing := UNIX.missing():
        pytest.skip(f"needs {' and '.join(missing)}")
    story = Story()
    windows, pupil = story.windows(1, 30), Pupil(first_model(story))
    pupil.teach(windows, "racing")
    files = UNIX.installed(story.first) | {"main.py": SCRIPT, "readings.bin": windows.tobytes()}
    with pytest.raises(RuntimeError, match="build it with DRIFTLET_LEARNING=1"):
        UNIX.run(files, tmp_path)
    make("micropython-learning-x64")
    output = UNIX.run(files | {"lib/_driftlet.mpy": (BUILD / "learning-x64/_driftlet.mpy").read_bytes()}, tmp_path)
    expected = ("extended", ("healthy", "worn", "racing"), pupil.device.info().model_crc)
    assert ast.literal_eval(output.partition("result ")[2]) == expected
