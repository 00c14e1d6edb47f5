"""The report on a replay."""

from datetime import timedelta
from typing import Any

from driftlet.agent.event_text import event_sentence
from driftlet.agent.replay import Replay
from driftlet.data import Recording, Sensor
from driftlet.data.plurals import counted
from driftlet.model import Model
from driftlet.report import latent, spectra, timeline
from driftlet.report.changes import Change, examine
from driftlet.report.confusion import add_confusion
from driftlet.report.page import Page
from driftlet.train.summary import span_words

_MOST_CHANGES = 8
_MOST_EVENTS = 200


def _when(index: int, sensor: Sensor) -> str:
    if not sensor.rate_hz:
        return f"{'window' if sensor.kind == 'signal' else 'row'} {index:,}"
    return f"{timedelta(seconds=round(index * sensor.window / sensor.rate_hz))} (window {index:,})"


def _outcome(replay: Replay, drift: dict[str, Any]) -> str:
    endings = (event for event in replay.events if event["kind"] in ("recall", "deploy", "dismiss"))
    end = next((event for event in endings if event["episode"] == drift["episode"]), None)
    if not end:
        return "It was still open at the end."
    return f"{span_words(end['index'] - drift['index'], replay.model.sensor)} later: {event_sentence(end)}."


def _add_verdict(page: Page, replay: Replay) -> None:
    results, drifts = replay.results, replay.indexes("drift")
    accuracy = {} if replay.accuracy is None else {"accuracy": f"{replay.accuracy:.1%}"}
    page.facts(
        {
            "replayed": span_words(len(results), replay.model.sensor),
            "changes noticed": f"{len(drifts):,}",
            "retrained": f"{len(replay.indexes('deploy')):,}",
            "recalled on the device": f"{len(replay.indexes('recall')):,}",
            "labels read": f"{len(replay.labelled):,}",
            **accuracy,
            **({} if replay.rmse is None else {"RMSE": f"{replay.rmse:.3g}"}),
        }
    )
    if drifts and results["drifted"][-1]:
        page.warning(
            f"The change at {_when(drifts[-1], replay.model.sensor)} was still unexplained at the end. "
            "Look at the machine: it may be a fault, or a new way of running that needs labels."
        )
    if unusable := int((~results["usable"]).sum()):
        page.warning(f"The sensor gave nothing usable in {counted(unusable, 'window')}, so those were not judged.")
    elif not drifts:
        page.text("The device raised no drift: the machine ran as the model knows it.")


def _add_change(page: Page, replay: Replay, change: Change) -> None:
    model, event = replay.model, change.event
    page.heading(f"Episode {event['episode']}, at {_when(event['index'], model.sensor)}", 3)
    sentence = event_sentence(event)
    page.text(f"{sentence[0].upper()}{sentence[1:]}. {_outcome(replay, event)}")
    caption = f"Windows of the class {change.class_name}. {spectra.caption(model)}"
    with page.plot(caption, height=spectra.height(model)) as figure:
        name = "in training" if change.is_from_training else "before"
        spectra.draw_change(figure, model, change.before, change.after, name)


def _add_events(page: Page, replay: Replay) -> None:
    events = [event for event in replay.events if event["kind"] != "anomaly"]
    if not events:
        return
    page.heading("Events")
    sensor = replay.model.sensor
    rows = ((_when(event["index"], sensor), event["kind"], event_sentence(event)) for event in events[:_MOST_EVENTS])
    page.table(("when", "event", "what happened"), rows)
    if len(events) > _MOST_EVENTS:
        page.text(f"These are the first {_MOST_EVENTS} of {len(events):,}. --json gives them all.")


def replay_page(first: Model, stream: Recording, replay: Replay, name: str) -> Page:
    """`first` is the model as the replay began, and `name` the stream's."""
    model, page = replay.model, Page(f"Replay report: {name}")
    _add_verdict(page, replay)
    page.heading("Timeline")
    with page.plot(timeline.CAPTION, height=timeline.HEIGHT) as figure:
        timeline.draw_replay(figure, replay)

    drifts = [event for event in replay.events if event["kind"] == "drift"]
    recalled = {event["episode"] for event in replay.events if event["kind"] == "recall"}
    chosen = sorted(drifts, key=lambda event: (event["episode"] in recalled, -event["severity"]))[:_MOST_CHANGES]
    findings = examine(first, stream, replay, sorted(chosen, key=lambda event: event["index"]))
    if drifts:
        page.heading("What changed")
        page.text("Sizes in the text are measured from the first training. The plots compare with the time before.")
    if len(drifts) > _MOST_CHANGES:
        page.text(f"These are {_MOST_CHANGES} of {len(drifts):,} changes: new ones before recalled ones, then by size.")
    for change in findings.changes:
        _add_change(page, replay, change)

    page.heading("The latent space")
    if findings.changes:
        change = max(findings.changes, key=lambda change: change.event["severity"])
        concept_id, rows = change.event["concept"], change.all_after
        crosses = f" The crosses are windows of episode {change.event['episode']}."
    else:
        concept_id, rows, crosses = int(replay.results["concept_id"][-1]), None, ""
    with page.plot(f"Concept {concept_id}. {latent.CAPTION}{crosses}", height=4.2) as figure:
        latent.draw_latent(figure, model, findings.concepts[concept_id], rows)

    scored = (findings.truth >= 0) & replay.results["usable"]
    if scored.any() and len(findings.names) > 1 and not model.target:
        page.heading("What was taken for what")
        which = "every labelled window, drifted ones too"
        add_confusion(page, findings.names, findings.truth[scored], replay.results["class_index"][scored], which)
    _add_events(page, replay)
    if stream.notes:
        page.heading("The data")
        page.notes(stream.notes)
    return page
