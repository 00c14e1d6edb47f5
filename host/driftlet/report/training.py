"""The report on a model that has just been trained."""

from collections.abc import Sequence

from driftlet.data.plurals import listing
from driftlet.report import latent, spectra
from driftlet.report.confusion import add_confusion
from driftlet.report.page import Page
from driftlet.train.first import Training
from driftlet.train.summary import Summary, span_words


def training_page(training: Training, summary: Summary, name: str, notes: Sequence[str] = ()) -> Page:
    """`name` is the model's, and `notes` are the reader's."""
    model, unit = training.model, summary.unit
    concept, sensor = model.concepts[0], model.sensor
    page = Page(f"Training report: {name}")
    accuracy = {} if summary.int8_accuracy is None else {"accuracy on the device": f"{summary.int8_accuracy:.1%}"}
    page.facts(
        {
            "recorded": span_words(summary.windows, sensor),
            **accuracy,
            **({"RMSE": f"{summary.rmse:.3g}"} if summary.target else {}),
            "notices a change of": f"{max(mode.smallest_change for mode in summary.modes)} {unit}",
            "flash": f"{summary.flash_bytes:,} B",
            "RAM": f"{summary.ram_bytes:,} B",
        }
    )
    for warning in summary.warnings:
        page.warning(warning)
    page.text(
        f"It is set for one false alarm in {span_words(summary.quiet_windows, sensor)}. This much data can vouch for "
        f"one in {span_words(summary.vouched_windows, sensor)}; beyond that, the machine must go on as recorded."
    )

    page.heading("How the machine runs")
    page.text("A mode is one way in which a class runs, such as slow or fast. Anything unlike every mode is drift.")
    page.table(
        ("mode", "windows", "level, against the first", "smallest change that it notices"),
        (
            (title, f"{mode.windows:,}", f"{mode.level:+} {unit}", f"{mode.smallest_change} {unit}")
            for title, mode in zip(spectra.mode_names(model, concept), summary.modes, strict=True)
        ),
    )
    with page.plot(spectra.caption(model), height=spectra.height(model)) as figure:
        spectra.draw_modes(figure, model, concept)

    page.heading("The latent space")
    with page.plot(latent.CAPTION, height=4.2) as figure:
        latent.draw_latent(figure, model, concept)

    if accuracy:
        page.heading("What is taken for what")
        rows, truth = training.examples.rows[training.held_out], training.examples.classes[training.held_out]
        which = f"the last fifth of each mode ({len(rows):,} windows), which the networks never saw"
        add_confusion(page, model.classes, truth, concept.classify(rows), which)

    page.heading("The data")
    rate = f" at {sensor.rate_hz:,g} Hz" if sensor.rate_hz else ""
    shape = f"windows of {sensor.window:,} readings{rate}" if sensor.kind == "signal" else "rows"
    page.text(f"{summary.windows:,} {shape}, of {listing(sensor.channels, 12)}.")
    page.notes([*notes, *summary.notes])
    return page
