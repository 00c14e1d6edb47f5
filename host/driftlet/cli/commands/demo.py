from typing import Any

import click

from driftlet.cli.options import seed_option
from driftlet.cli.output import echo_event, echo_line, json_result, stages
from driftlet.cli.training_summary import echo_summary

_SPEEDS = (10, 30, 10, 30)
_WINDOWS = (300, 600, 300, 300)
_TRAINING_WINDOWS = 1200
_HASTE = 5
"""Times faster than life."""


@click.command("demo")
@seed_option
@json_result
def command(seed: int) -> dict[str, Any]:
    """Watch the whole loop on a simulated bearing rig. Start here."""
    from dataclasses import asdict
    from itertools import accumulate

    from driftlet.agent.event_text import event_record
    from driftlet.agent.loop import Agent, Note, Report
    from driftlet.agent.replay import StreamLabels
    from driftlet.data import join, simulate
    from driftlet.device import Device, Log, virtual
    from driftlet.train.first import train_first
    from driftlet.train.summary import summarise

    click.echo(f"A simulated rig runs healthy, damaged and misaligned bearings. Training at {_SPEEDS[0]} rev/s.")
    with stages() as progress:
        training = train_first(simulate.condition(_SPEEDS[0], _TRAINING_WINDOWS, seed), progress=progress)
        summary = summarise(training)
    model = training.model
    echo_summary(summary, model.sensor)

    spells = zip(_SPEEDS, _WINDOWS, strict=True)
    stream = join(*(simulate.condition(*spell, seed + 1 + at) for at, spell in enumerate(spells))).load()
    labels = StreamLabels(len(stream.labels))
    labels.add(0, stream.labels)
    changes = list(zip(accumulate(_WINDOWS, initial=0), _SPEEDS, strict=False))
    holds = [end * model.sensor.window for end in accumulate(_WINDOWS)]
    events, ended = [], False

    def tell_rig(index: int) -> None:
        while changes and changes[0][0] <= index:
            start, speed = changes.pop(0)
            echo_line(start, "rig", f"running at {speed} rev/s")

    def report(news: Report) -> None:
        nonlocal ended
        if isinstance(news, Log):
            ended |= news.text == virtual.END
        elif isinstance(news, Note):
            echo_line(None, "agent", news.text)
        elif news.kind != "anomaly":
            tell_rig(news.index)
            events.append(event_record(news, agent.model))
            echo_event(events[-1])

    readings, rate = stream.windows.reshape(-1, 1), _HASTE * simulate.RATE_HZ
    with virtual.running(model.blob(), readings, rate, holds=holds) as url, Device.open(url) as device:
        click.echo(f"The firmware is running in a process of its own, at {url}, {_HASTE} times faster than life.\n")
        click.echo(f"{'window':>9}")
        agent = Agent(model, device, labels, report=report)
        tell_rig(0)
        while not ended:
            agent.step(timeout=0.2)
    kinds = [event["kind"] for event in events]
    click.echo(
        f"\nChanges noticed without labels: {kinds.count('drift')} of {len(_SPEEDS) - 1}. "
        f"Retrained: {kinds.count('deploy')}, from {len(labels.read)} labels. "
        f"Recalled on the device: {kinds.count('recall')}."
    )
    click.echo("Next, on your own recordings: driftlet train DATA -o MODEL")
    return {"training": asdict(summary), "events": events, "labels": len(labels.read)}
