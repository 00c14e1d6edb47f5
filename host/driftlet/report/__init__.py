"""Plots, and self-contained HTML pages that hold them."""
