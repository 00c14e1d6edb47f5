from pathlib import Path
from typing import Any

import click

from driftlet.cli.data_options import table_options
from driftlet.cli.options import labels_option
from driftlet.cli.output import echo_json, echo_notes, json_option, plain
from driftlet.cli.store_options import await_request, device_option, store_options


@click.command("label")
@store_options
@click.argument("number", metavar="[QUESTION]", type=int, required=False)
@click.argument("words", metavar="[ANSWER]", required=False)
@click.option("--new", is_flag=True, help="ANSWER is a new class.")
@click.option("--undo", is_flag=True, help="Take back QUESTION's answer. The device forgets what it learnt from it.")
@labels_option
@click.option("--list", "listing", is_flag=True, help="Only show the questions that wait.")
@click.option("--all", "everything", is_flag=True, help="Show the answered ones too.")
@device_option
@json_option
@table_options
def command(
    folder: Path,
    place: str | None,
    number: int | None,
    words: str | None,
    new: bool,
    undo: bool,
    labels: Path | None,
    listing: bool,
    everything: bool,
    device: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Answer the agent's questions about what a machine was doing.

    With MODEL alone it asks each in turn. ANSWER is a class, normal (this is normal now), fault (a real fault: keep
    alarming) or skip. The agent need not be running.
    """
    import contextlib

    from driftlet.agent.store import Store
    from driftlet.agent.store.answer_text import question_records, understand
    from driftlet.cli.asking import Dialogue, heading
    from driftlet.data.plurals import counted
    from driftlet.errors import DriftletError

    if (undo and (number is None or words is not None)) or (new and words is None) or (labels and number is not None):
        raise click.UsageError("Give QUESTION ANSWER, or QUESTION --undo, or --labels.")
    with Store(place or folder) as store:
        chosen = store.devices.find(device) if device else None
        only = chosen.id if chosen else None
        shown = [store.questions.get(number)] if number is not None else []
        if chosen and shown and shown[0].device != chosen.id:
            raise DriftletError(f"Question {number} is about another device than {chosen.name}.")
        if undo:
            request = store.questions.undo(shown[0].id)
            if not as_json:
                await_request(store, request)
        elif words is not None:
            classes = store.questions.choices(shown[0])
            kind, label = ("class", words) if new else understand(words, classes)
            if kind == "class" and not new and label.strip().casefold() not in (name.casefold() for name in classes):
                raise DriftletError(plain(f"{label!r} is none of {', '.join(classes)}; add --new to make it a class."))
            store.questions.answer(shown[0].id, kind, label, source="terminal")
        elif labels:
            from driftlet.agent.service.answerers import answer_from_ranges
            from driftlet.agent.service.ranges import read_ranges

            ranges = read_ranges(labels, **reading)
            answered, notes = answer_from_ranges(store, ranges, store.questions.read(only), chosen)
            echo_notes([f"{counted(len(ranges), 'range')} answered {counted(len(answered), 'question')}.", *notes])
            shown = [store.questions.get(question) for question in answered]
        elif not shown and (listing or everything or as_json):
            shown = store.questions.read(only, state=None if everything else "waiting")
        elif not shown:
            dialogue = Dialogue(store, input, only)
            with contextlib.suppress(EOFError):
                while dialogue.ask_next():
                    pass
        if number is not None:
            shown = [store.questions.get(number)]
        if as_json:
            echo_json({"questions": question_records(store, shown)})
            return
        names, answers = store.devices.names(one.device for one in shown), store.questions.standings(shown)
        for question in shown:
            outcome = plain(answers[question.id].words) if question.id in answers else question.state
            click.echo(f"{heading(question, names[question.device])}\n    {outcome}")
        waiting = store.questions.waiting(only)
        click.echo(f"Waiting for an answer: {counted(len(waiting), 'question')}.")
