"""Early warning from text: people write about a change before a sensor feels it. It needs the `foresee` extra."""

from driftlet.foresee.corpus import Corpus, read_corpus
from driftlet.foresee.description import Subject
from driftlet.foresee.embedding import Embedder
from driftlet.foresee.periods import Span
from driftlet.foresee.stories import Plan, Reader, Story

__all__ = ["Corpus", "Embedder", "Plan", "Reader", "Span", "Story", "Subject", "read_corpus"]
