"""Whether a hit is about a message at all, judged without Claude."""

import chaja


def coverage(hit: chaja.Hit) -> float:
    return hit.signals.coverage or 0.0


def is_relevant(hit: chaja.Hit, message: str) -> bool:
    return coverage(hit) >= 0.3
