"""Scores `driftlet foresee` on the health headlines of 2014 and 2015: python tools/bench_foresee.py FILE."""

import json
import os
import subprocess
import sys
import time

import numpy as np

from driftlet.foresee import Corpus, Embedder, Plan, Reader, Subject, read_corpus

CONCEPT = "infectious disease outbreak"
DUE = {"ebola": "2014-03-24", "mers": "2014-04-28", "enterovirus": "2014-09-08", "measles": "2015-01-19"}
MOST_STORIES, SHUFFLES = 30, 20


def main(path: str) -> int:
    began = time.monotonic()
    command = [sys.executable, "-m", "driftlet", "foresee", path, "--concept", CONCEPT, "--json"]
    stories = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["stories"]
    used = os.times()
    print(f"{time.monotonic() - began:.0f} s, and {used.children_user + used.children_system:.0f} s of CPU")
    first = {term: next((s["time"][:10] for s in stories if term in s["terms"]), "never") for term in DUE}
    for term, due in DUE.items():
        print(f"{term}: {first[term]} (target: by {due})")
    print(f"stories: {len(stories)} (target: at most {MOST_STORIES})")

    corpus, subject = read_corpus(path), Subject(CONCEPT, Embedder())
    shuffled = [
        Corpus(np.random.default_rng(seed).permutation(corpus.seconds).tolist(), corpus.texts)
        for seed in range(SHUFFLES)
    ]
    false = [len(list(Reader(other, subject).stories())) for other in shuffled]
    print(f"stories in each of {SHUFFLES} shuffles of the dates: {false} (target: at most 1)")
    for name, texts in (("in order", corpus), ("shuffled", shuffled[0])):
        reader = Reader(texts, subject, Plan(rule="paper"))
        print(f"the paper's rule, {name}: fires in {len(list(reader.stories()))} of {len(reader.periods) - 1} weeks")
    return int(any(first[term] > due for term, due in DUE.items()) or len(stories) > MOST_STORIES or max(false) > 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
