"""Writes host/driftlet/budget/costs.json: the core's sizes on each CPU, and the instructions of each kind of work."""
