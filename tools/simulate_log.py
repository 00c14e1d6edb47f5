"""Writes a simulated maintenance log: 30 weeks of routine entries, with three troubles and one distraction in them."""

import csv
import random
import sys
from datetime import datetime, timedelta

START = datetime(2025, 1, 6)
MACHINES = ("pump 1", "pump 2", "fan 3", "conveyor 4", "compressor 5", "mixer 6", "the packer", "the chiller")
ROUTINE = (
    "Greased the bearings of {}", "Changed the air filter on {}", "Weekly inspection of {}, nothing found",
    "Topped up oil on {}", "Cleaned {} after the batch", "Tightened the guard bolts of {}",
    "Belt tension checked on {}", "Replaced an indicator lamp at {}", "Calibrated the pressure gauge of {}",
    "Restarted {} after changeover", "Tested the emergency stop of {}", "Ordered spares for {}",
    "Handover: {} running normally", "Cleared a jam in {}", "Swept the floor around {}",
    "Contractor came to look at {}", "Updated the checklist for {}", "Replaced a worn hose on {}",
    "Painted the frame of {}", "Vibration reading taken on {}, within limits", "Drained condensate from {}",
)  # fmt: skip
EVENTS = {
    "grinding": (
        {11: 1, 12: 3, 13: 4, 14: 6, 15: 6},
        ("Grinding noise from the drive end of pump 2", "Pump 2 bearing housing hot, grinding at start-up",
         "Operator hears grinding and rumbling in pump 2", "Metal flakes in the grease of pump 2, still grinding",
         "Pump 2 shaft rough to turn, grinding sound"),
    ),
    "canteen": (
        {17: 8},
        ("Canteen closed for the summer party", "Sign up in the canteen for the party", "New canteen menu posted",
         "Party tickets on sale in the canteen"),
    ),
    "leak": (
        {20: 7, 21: 4},
        ("Coolant leak under the chiller", "Chiller hose leaking again, puddle mopped up",
         "Found a leak at the chiller's flange seal", "Coolant level low, leak not yet fixed"),
    ),
    "tripped": (
        {25: 7, 26: 3},
        ("Breaker tripped on mixer 6", "Mixer 6 drive tripped on undervoltage", "Lights flickered and fan 3 tripped",
         "Power dip, the packer tripped and was reset"),
    ),
}  # fmt: skip
"""For each, its entries in each week, and what they say."""


def entries(seed: int = 0, events: bool = True) -> list[tuple[datetime, str, str]]:
    chance = random.Random(seed)
    said = [
        (week, chance.choice(ROUTINE).format(chance.choice(MACHINES)))
        for week in range(30)
        for _ in range(chance.randint(20, 35))
    ]
    for weeks, texts in EVENTS.values() if events else ():
        said += [(week, chance.choice(texts)) for week, count in weeks.items() for _ in range(count)]
    return sorted(
        (START + timedelta(weeks=week, minutes=chance.randrange(7 * 1440)), chance.choice("ABC"), text)
        for week, text in said
    )


if __name__ == "__main__":
    csv.writer(sys.stdout, lineterminator="\n").writerows([("time", "shift", "entry"), *entries()])
