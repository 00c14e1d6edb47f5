"""`driftlet foresee`."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from driftlet.cli.data_options import table_options
from driftlet.cli.options import report_option
from driftlet.cli.output import echo_json, echo_notes, json_option, plain, stages
from driftlet.errors import DriftletError

if TYPE_CHECKING:
    from driftlet.agent.store import Store
    from driftlet.foresee import Story
    from driftlet.foresee.publishing import Response


def _echo_stories(stories: Sequence[Story]) -> None:
    for story in stories:
        figures = f"({story.texts} texts, {story.expected:.1f} expected)"
        click.echo(f"{story.when}  {click.style(plain(', '.join(story.terms)), bold=True)}  {figures}")
        for example in story.examples:
            click.echo(f"    {plain(example[:200])}")
    if not stories:
        click.echo("No story: no term rose in the texts about that concept.")


def _response(store: Store, span: str, factor: float, names: Sequence[str]) -> Response:
    from driftlet.foresee import Span
    from driftlet.foresee.publishing import Response

    if not (devices := [store.devices.find(name) for name in names] or store.devices.all()):
        raise DriftletError("The agent has met no device yet, so none can be made more sensitive; connect one first.")
    return Response(devices, Span.parse(span).seconds, factor)


@click.command("foresee")
@click.argument("table", type=Path)
@click.option("--concept", required=True, metavar="PHRASE", help="What to watch for, such as 'bearing failure'.")
@click.option(
    "--every", default="1w", show_default=True, metavar="SPAN", help="The length of a period: 12h, 1d, 1w or 1mo."
)
@click.option("--terms", type=Path, metavar="FILE", help="Your own terms for the concept, one on each line.")
@click.option("--captions", type=Path, metavar="FILE", help="Captions or objects of images: keep the terms they show.")
@click.option("--text-column", multiple=True, metavar="NAME", help="The column to read. Repeat it for several.")
@click.option("--relevance", type=click.FloatRange(-1, 1), metavar="0..1", help="The least similarity to the concept.")
@click.option("--rule", type=click.Choice(["binomial", "paper"]), default="binomial", help="paper: mean + 2 sigma.")
@click.option("--embedder", metavar="NAME|FOLDER", help="The sentence-embedding model (Xenova/all-MiniLM-L6-v2).")
@click.option(
    "--store", "place", metavar="URL", help="The agent's records, or its model folder: to put the stories there."
)
@click.option("--sensitive", metavar="SPAN", help="With --store: a story makes devices more sensitive for so long.")
@click.option(
    "--factor", type=float, default=100, metavar="N", help="That allows N times the false alarms.", show_default=True
)
@click.option("--device", multiple=True, metavar="NAME", help="Only this device. Repeat it for several.")
@report_option
@json_option
@table_options
def command(
    table: Path,
    concept: str,
    every: str,
    terms: Path | None,
    captions: Path | None,
    text_column: tuple[str, ...],
    relevance: float | None,
    rule: Literal["binomial", "paper"],
    embedder: str | None,
    place: str | None,
    sensitive: str | None,
    factor: float,
    device: tuple[str, ...],
    report: Path | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """See a change coming in logs or news, from the terms that rise in them.

    TABLE has a date and some text in each row, as CSV, JSON Lines or any other table.
    """
    from driftlet.agent.store import Store
    from driftlet.foresee import Embedder, Plan, Reader, Span, Subject, read_corpus
    from driftlet.foresee.corpus import read_lines
    from driftlet.foresee.embedding import MODEL
    from driftlet.foresee.publishing import publish

    if (sensitive and not place) or (device and not sensitive):
        raise click.UsageError("--sensitive needs --store, and --device needs --sensitive.")
    plan = Plan(Span.parse(every), rule, relevance)
    own, pictured = (read_lines(path, reading.get("encoding")) if path else [] for path in (terms, captions))
    with Store(place) if place else contextlib.nullcontext() as store, stages() as progress:
        response = _response(store, sensitive, factor, device) if store and sensitive else None
        corpus = read_corpus(table, text_column, **reading)
        progress("Loading the embedding model")
        reader = Reader(corpus, Subject(concept, Embedder(embedder or MODEL), own, pictured), plan)
        progress(f"Reading {len(corpus.texts):,} texts")
        stories, notes = list(reader.stories()), [*corpus.notes, *reader.warnings()]
        if not stories and (near_miss := reader.near_miss()):
            notes.append(near_miss)
        if store:
            notes += publish(store, reader.subject.phrase, stories, response)
        if report:
            from driftlet.foresee.page import stories_page

            progress("Drawing the report")
            stories_page(reader, stories).save(report)
    if as_json:
        widened = reader.description(reader.periods[-1]).terms
        found = [story.to_json() for story in stories]
        echo_json(
            {"stories": found, "concept": concept, "widened": widened, "texts": len(corpus.texts), "notes": notes}
        )
    else:
        _echo_stories(stories)
    echo_notes(notes, "note: ")
