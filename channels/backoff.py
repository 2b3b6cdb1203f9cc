"""Waits between tries that never give up."""

import random
from collections.abc import Iterator


def backoff(first: float = 0.5, longest: float = 30.0) -> Iterator[float]:
    """Doubling waits in seconds, jittered so that accounts which failed together do not retry together."""
    wait = first
    while True:
        yield wait * random.uniform(0.5, 1)
        wait = min(wait * 2, longest)
