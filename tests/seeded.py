"""Property tests try the same examples each time. SEATRIAL_EXAMPLES=20 tries twenty times as many."""

import os

from hypothesis import HealthCheck, Phase, settings


def seeded(examples):
    count = examples * int(os.environ.get("SEATRIAL_EXAMPLES", 1))
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # Shrinking a failure can take minutes.
        phases=[Phase.generate],
    )
