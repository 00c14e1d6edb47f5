"""Trains on the simulated rig, replays six spells of running, and draws what happened: the README's picture."""

import sys

import driftlet
from driftlet.data import join, simulate
from driftlet.report import spectra, timeline
from driftlet.report.changes import examine
from driftlet.report.style import GREY, drawing

SPELLS = (
    (10, "healthy", 400),
    (10, "misaligned", 400),
    (30, "healthy", 600),
    (10, "healthy", 450),
    (30, "healthy", 450),
    (30, "damaged", 500),
)
"""Speed in rev/s, bearing and windows."""


def main(path: str) -> None:
    model = driftlet.fit(simulate.condition(10, 1200))
    parts = (simulate.condition(speed, size, seed, [name]) for seed, (speed, name, size) in enumerate(SPELLS, 1))
    stream = join(*parts)
    replay = driftlet.replay(model, stream)
    drift = next(event for event in replay.events if event["kind"] == "drift")
    (change,) = examine(model, stream, replay, [drift]).changes
    scale, _ = timeline.time_scale(model.sensor, stream.length)

    with drawing(9.6, 8.0) as figure:
        figure.suptitle("driftlet replay on a simulated bearing rig, trained at 10 rev/s", weight="bold", size=12)
        grid = figure.add_gridspec(2, height_ratios=[2.5, 1])
        above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        panels, start = timeline.draw_replay(above, replay), 0
        rig = panels[0].secondary_xaxis("top")
        middles = []
        for _, _, size in SPELLS:
            middles.append((start + size / 2) * scale)
            for axes in panels[:-1]:
                axes.axvline(start * scale, color=GREY, linewidth=0.7, linestyle=":")
                axes.grid(False, axis="x")
            start += size
        rig.set_ticks(middles, [f"{speed} rev/s\n{name}" for speed, name, _ in SPELLS])
        rig.tick_params(length=0)
        spectra.draw_change(below, model, change.before, change.after)
        below.suptitle("The spectrum at the first drift", x=0.1, ha="left", size=10)
        figure.savefig(path, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main(sys.argv[1])
