import numpy as np
from click.testing import CliRunner

from driftlet.cli import main
from driftlet.device import protocol, virtual
from support.story import second_model


def test_push_and_rollback(story, tmp_path):
    second_model(story).save(tmp_path)
    with virtual.running(story.first, np.zeros((0, 1), np.int16), 1000) as url:

        def run(*arguments):
            result = CliRunner().invoke(main, [*arguments, "--port", url], catch_exceptions=False)
            return result.exit_code, result.output.splitlines()[-1]

        crc = f"{protocol.model_crc(story.second):08x}"
        said = f"Device 0000000000000001 now runs model {crc}, at concept"
        assert run("push", str(tmp_path)) == (0, f"{said} 1. `driftlet rollback` undoes this.")
        assert run("push", str(tmp_path), "--concept", "0")[1].startswith(f"{said} 0.")
        assert run("push", str(tmp_path), "--concept", "7")[1].endswith("the model has concepts [0, 1].")
        assert run("rollback") == (0, f"{said} 1.")
        assert "its built-in model" in run("rollback")[1]
        status, line = run("rollback")
        assert (status, line.endswith("nothing to undo")) == (1, True)
    assert run("rollback") == (1, f"Error: cannot open {url}: nothing listens there; start the device first")
