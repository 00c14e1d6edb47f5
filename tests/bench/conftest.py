import pytest
import soundfile

from driftlet.data import simulate


@pytest.fixture(scope="session")
def rig_folder(tmp_path_factory):
    """CONDITION/CLASS.wav of the simulated rig, for windows of 256."""
    folder = tmp_path_factory.mktemp("rig")
    for name, speed in (("10 & slow", 10), ("30 rps", 30)):
        (folder / name).mkdir()
        for label in ("healthy", "misaligned"):
            readings = simulate.rig(label, speed, 540, window=256).reshape(-1)
            soundfile.write(folder / name / f"{label}.wav", readings, int(simulate.RATE_HZ))
    return folder
