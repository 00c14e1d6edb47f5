"""Compact summaries, which travel in place of rows. docs/summaries.md describes them."""

from driftlet.model.compact.labelled import Labelled
from driftlet.model.compact.summary import METHODS, Summary

__all__ = ["METHODS", "Labelled", "Summary"]
