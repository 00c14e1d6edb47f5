"""Data health over weeks: profiles of periods, distances between them, and alerts on any metric.

history = read_history("meter.csv", every="1d")[0]
for alert in check(history).alerts:
    print(alert.time, alert.text)
"""

from driftlet.health.alerts import Alert, Findings, Metric
from driftlet.health.bands import Band, band_of
from driftlet.health.distances import hellinger, kolmogorov_smirnov, kullback_leibler
from driftlet.health.monitors import check
from driftlet.health.profiles import Column, History
from driftlet.health.settings import Settings
from driftlet.health.tables import read_history

__all__ = [
    "Alert",
    "Band",
    "Column",
    "Findings",
    "History",
    "Metric",
    "Settings",
    "band_of",
    "check",
    "hellinger",
    "kolmogorov_smirnov",
    "kullback_leibler",
    "read_history",
]
