"""Five days. `make soak` plays a month."""

import sys

import pytest

from support.soak import TARGET, Soak


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_days_of_mishaps_lose_nothing_and_leave_nothing_behind(tmp_path):
    if missing := TARGET.missing():
        pytest.skip(f"{TARGET.name} needs {' and '.join(missing)}")
    soak = Soak(tmp_path, keep_days=1).run(["A", "Bs", "Au", "Br", "As"])
    soak.check_flat(settled=3)
    assert (soak.done["answers"], soak.kinds["deploy"], soak.concepts) == (1, 1, 2)
    assert soak.kinds["recall"] >= 3
