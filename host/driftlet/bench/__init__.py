"""Comparing and tuning detectors on a user's own recordings."""
