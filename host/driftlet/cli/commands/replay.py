from pathlib import Path
from typing import Any

import click

from driftlet.cli.data_options import data_options
from driftlet.cli.options import budget_option, false_alarms_option, report_option
from driftlet.cli.output import echo_event, echo_line, echo_notes, json_option

_MOST_ANOMALIES = 5
"""That are shown; the rest are counted."""


@click.command("replay")
@click.argument("folder", metavar="MODEL", type=Path)
@click.argument("stream", nargs=-1, required=True, type=Path)
@click.option("--detector", type=click.Choice(["driftlet", "paper"]), help="paper: Algorithm 1 as published.")
@false_alarms_option
@budget_option
@click.option("--label-delay", type=click.IntRange(min=0), default=0, metavar="N", help="Labels come N windows late.")
@click.option("-o", "--output", type=Path, metavar="MODEL", help="Save the model, with all that it has learnt.")
@click.option("--summaries", type=click.IntRange(1, 8), metavar="K", help="Upload K centroids in place of windows.")
@report_option
@json_option
@data_options
def command(
    folder: Path,
    stream: tuple[Path, ...],
    detector: Any,
    false_alarms: str | None,
    budget: int | None,
    label_delay: int,
    output: Path | None,
    summaries: int | None,
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Run the whole loop on a recording, with no board.

    The stream's labels, if it has any, only answer the agent's questions and score the result. MODEL is not changed.
    """

    from driftlet.agent.loop import Note
    from driftlet.agent.policy import Policy
    from driftlet.agent.replay import replay
    from driftlet.data import read
    from driftlet.model import Model
    from driftlet.model.folder import check_writable

    model = Model.load(folder).tried_with(detector, false_alarms)
    if output:
        check_writable(output)
    recording = read(stream, like=model.sensor, target=model.target, **reading)
    echo_notes(recording.notes)
    anomalies = 0

    def watch(news: dict[str, Any] | Note) -> None:
        nonlocal anomalies
        if as_json:
            return
        if isinstance(news, Note):
            echo_line(None, "agent", news.text)
            return
        anomalies += news["kind"] == "anomaly"
        if news["kind"] != "anomaly" or anomalies <= _MOST_ANOMALIES:
            echo_event(news)

    policy = Policy.for_model(model, budget)
    result = replay(
        model, recording, policy, label_delay=label_delay, clusters=summaries or 0, traces=bool(report), watch=watch
    )
    if output:
        result.model.save(output)
    if as_json:
        for piece in result.json_text():
            click.echo(piece, nl=False)
        click.echo()
    else:
        counts = ", ".join(f"{len(result.indexes(kind))} {kind}" for kind in ("drift", "deploy", "recall", "anomaly"))
        score = "" if result.accuracy is None else f" Accuracy {result.accuracy:.1%}."
        score += "" if result.rmse is None else f" RMSE {result.rmse:.3g}."
        click.echo(f"{len(result.results):,} windows: {counts}. {len(result.labelled)} labels read.{score}")
    if report:
        from driftlet.data.plurals import listing
        from driftlet.report.replaying import replay_page

        replay_page(model, recording, result, listing([path.resolve().name for path in stream], 3)).save(report)
        echo_notes([f"Wrote {report}."])
