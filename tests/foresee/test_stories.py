"""The texts are a simulated maintenance log."""

import json
import random
import re
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from driftlet.errors import DriftletError
from driftlet.foresee import Corpus, Embedder, Plan, Reader, Span, Subject, read_corpus, rising
from driftlet.foresee.corpus import read_lines
from driftlet.foresee.embedding import MODEL

WEEK = timedelta(weeks=1)


def corpus_of(rows):
    return Corpus([row[0].replace(tzinfo=UTC).timestamp() for row in rows], [row[-1] for row in rows])


def stories(rows, subject, **plan):
    return list(Reader(corpus_of(rows), subject, Plan(**plan)).stories())


def told(cli, *arguments):
    return json.loads(cli("foresee", *arguments, "--json").stdout)["stories"]


@pytest.mark.parametrize(
    ("concept", "term", "week"),
    [
        ("bearing failure", "grinding", "2025-04-07"),
        ("fluid leak", "leak", "2025-05-26"),
        ("electrical fault", "tripped", "2025-06-30"),
    ],
)
def test_each_concept_gets_its_own_story_once(cli, log, concept, term, week):
    (story,) = told(cli, log, "--concept", concept)
    assert (story["time"], story["terms"][0]) == (f"{week}T00:00:00", term)
    assert all(term in example.lower() for example in story["examples"])


def test_a_near_miss_is_named_with_the_option_that_tells_it(cli, log):
    arguments = log, "--concept", "noise and vibration"
    option = re.search(r"'grinding' rose.* (--relevance) (\S+) ", cli("foresee", *arguments).stderr).groups()
    assert [story["terms"][0] for story in told(cli, *arguments, *option)] == ["grinding"]


def test_a_period_uses_no_later_text(entries, embed):
    rows, subject = entries(), Subject("machine fault", embed)
    whole = stories(rows, subject, relevance=0)
    assert len(whole) >= 3
    for story in whole:
        end = story.end.replace(tzinfo=None)
        past = [row for row in rows if row[0] < end]
        noise = [(end + timedelta(hours=n), f"Fault {n}: grinding leak tripped the zebra machine") for n in range(99)]
        for plan in ({"relevance": 0}, {}, {"rule": "paper"}):
            results = [
                [found.to_json() for found in stories(texts, subject, **plan) if found.end <= story.end]
                for texts in (rows, past, past + noise)
            ]
            assert results[0] == results[1] == results[2]


def test_shuffled_dates_give_no_story_but_the_papers_rule_fires(entries, embed):
    rows, subject, false = entries(), Subject("bearing failure", embed), 0
    for seed in range(10):
        times = random.Random(seed).sample([row[0] for row in rows], len(rows))
        shuffled = [(time, row[-1]) for time, row in zip(times, rows, strict=True)]
        false += len(stories(shuffled, subject, relevance=-1))
    assert false <= 1
    assert len(stories(shuffled, subject, rule="paper")) >= 20


def test_the_false_discovery_rate_holds_with_a_short_past():
    chance, rates = np.random.default_rng(0), 0.3 / np.arange(1, 500)
    looks = ([tuple(rising.Counts(chance.binomial(n, rates), n) for n in (200, 100))] for _ in range(300))
    assert sum(bool(rising.binomial(look)) for look in looks) <= 3


def burst(start, text, count=8):
    return [(start + timedelta(hours=9 * n), f"{text} {n}") for n in range(count)]


def test_terms_merge_and_a_story_is_held_back_for_four_weeks(entries, embed):
    start, rows = datetime(2025, 3, 10), entries(events=False)
    for week, count in ((0, 8), (2, 18), (12, 12)):
        rows += burst(start + week * WEEK, "Coolant leak", count)
    rows += burst(start + 3 * WEEK, "Coolant leak reached the basement")
    found = stories(rows, Subject("fluid leak", embed))
    assert [(story.when, sorted(story.terms)) for story in found] == [
        ("2025-03-10", ["coolant", "leak"]),
        ("2025-06-02", ["coolant", "leak"]),
    ]


def test_repeats_of_one_text_are_no_story(entries, embed):
    start = datetime(2025, 3, 10)
    copies = [(start + timedelta(minutes=n), f"RT @user{n}: Coolant leak! https://t.co/{n}") for n in range(50)]
    assert stories(entries(events=False) + copies, Subject("fluid leak", embed)) == []


def test_the_users_own_term_makes_jargon_relevant(cli, log, tmp_path):
    with log.open("a") as file:
        file.writelines(f"{time},A,{text}\n" for time, text in burst(datetime(2025, 2, 24), "Saw the gremlin"))
    (terms := tmp_path / "terms.txt").write_text("gremlins\n\n")
    firsts = [story["time"][:10] for story in told(cli, log, "--concept", "fluid leak", "--terms", terms)]
    assert firsts == ["2025-02-24", "2025-05-26"]
    assert len(told(cli, log, "--concept", "fluid leak")) == 1


def test_captions_keep_the_terms_that_pictures_show(entries, embed):
    corpus = corpus_of(entries())
    rows = range(len(corpus.texts))
    written = Subject("fluid leak", embed).describe(corpus, rows).terms
    both = Subject("fluid leak", embed, captions=["a leaking pipe", "a cat"]).describe(corpus, rows).terms
    assert {"similar", "co-occurring"} == set(written.values())
    assert ("flange" in written, "flange" in both, "leak" in both, "cat" in both) == (True, False, True, False)
    assert both["leaking"] == "pictured"


def test_json_lines_in_any_order_give_the_same(cli, log, entries, tmp_path):
    rows = random.Random(0).sample(entries(), len(entries()))
    lines = [json.dumps({"note": text, "when": time.isoformat()}) for time, _, text in rows]
    (other := tmp_path / "log.jsonl").write_text("\n".join(lines))
    assert told(cli, other, "--concept", "fluid leak") == told(cli, log, "--concept", "fluid leak") != []


def test_the_text_is_found_among_other_columns(entries, embed, tmp_path):
    rows = [
        f"WO-{n},{time},Planned work order {shift},Sam Doe,{text}\n" for n, (time, shift, text) in enumerate(entries())
    ]
    (path := tmp_path / "orders.csv").write_text(
        "order,raised,kind,by,what\n" + "".join(row for row in rows if row.count(",") == 4)
    )
    assert "taken from what;" in " ".join(read_corpus(path).notes)
    (path := tmp_path / "objects.csv").write_text("image,object\n" + "".join(f"a{n}.jpg,puddle\n" for n in range(30)))
    assert set(read_lines(path)) == {"puddle"}
    for heading in ("", "Terms\n"):
        path.write_text(f"{heading}gremlin\nspalling\n")
        assert read_lines(path) == ["gremlin", "spalling"]


@pytest.mark.parametrize(("every", "start"), [("1mo", "2025-05-01"), ("2w", "2025-05-2"), ("3d", "2025-05-2")])
def test_other_periods(entries, embed, every, start):
    rows = entries(events=False) + burst(datetime(2025, 5, 26), "Coolant leak", 14)
    assert stories(rows, Subject("fluid leak", embed), every=Span.parse(every))[0].when.startswith(start)


def test_the_report_keeps_text_as_text(cli, log, tmp_path):
    log.write_text(log.read_text().replace("Coolant", "<script>$x$</script> Coolant"))
    cli("foresee", log, "--concept", "fluid leak", "--report", page := tmp_path / "report.html")
    assert page.read_text().count("<figure>") == 2
    assert "<script>" not in page.read_text()
    assert "&lt;script&gt;" in page.read_text()


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("n,text\n1,a leak\n2,no leak\n", [], "no column of dates"),
        ("date,x\n2025-01-01,1\n2025-01-02,2\n", [], "no column of text"),
        (None, ["--text-column", "body"], "it has shift, entry"),
        (None, ["--every", "0w"], "no length of time"),
        (None, ["--concept", "the"], "no word to go by"),
        (None, ["--terms", "absent.txt"], "cannot be read"),
        (None, ["--sensitive", "1w"], "needs --store"),
    ],
)
def test_bad_input_is_named(cli, log, content, options, words):
    if content:
        log.write_text(content)
    result = cli("foresee", log, "--concept", "leak", *options)
    assert result.exit_code
    assert words in result.stderr


def test_a_model_in_a_folder(embed, tmp_path):
    from huggingface_hub import hf_hub_download

    with pytest.raises(DriftletError, match=r"has no tokenizer\.json"):
        Embedder(str(tmp_path))
    (tmp_path / "tokenizer.json").symlink_to(hf_hub_download(MODEL, "tokenizer.json", local_files_only=True))
    (tmp_path / "model.onnx").write_text("not a network")
    with pytest.raises(DriftletError, match="no sentence-embedding model"):
        Embedder(str(tmp_path))
    (tmp_path / "model.onnx").unlink()
    (tmp_path / "model.onnx").symlink_to(hf_hub_download(MODEL, "onnx/model.onnx", local_files_only=True))
    assert Embedder(str(tmp_path))(["a leak"]) == pytest.approx(embed(["a leak"]), abs=1e-5)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(DriftletError, match=r"driftlet\[foresee\]"):
        Embedder()
