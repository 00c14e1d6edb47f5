"""Plots, and self-contained HTML pages that hold them."""

from importlib import resources

STYLE = resources.files(__name__).joinpath("page.css").read_text("utf-8")
