"""Factors that tilt the order towards what is newer or nearer."""

import numpy as np

from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.columns import Doubles

# The share by which the newest or nearest row's score rises: enough to reorder like rows, and no others.
MOST_BOOST = 0.25
EARTH_RADIUS_KM = 6371.0088
DAY_SECONDS = 86_400


def recency(times: Doubles, half_life_days: float, now: float) -> Floats:
    """Ages count from the newest time that is not in the future, so that the clock cannot reorder pages."""
    past = times[times <= now]
    newest = past.max() if len(past) else now
    return decay(np.maximum(newest - times, 0) / DAY_SECONDS, half_life_days)


def decay(amounts: Doubles, half_life: float) -> Floats:
    """A row without a value (NaN) gets no boost."""
    with np.errstate(over="ignore"):
        shares = np.exp2(-amounts / half_life).astype(np.float32)
    return 1 + MOST_BOOST * np.nan_to_num(shares)


def distances_km(latitudes: Doubles, longitudes: Doubles, latitude: float, longitude: float) -> Doubles:
    """By the haversine formula. NaN for a row that is at no place on Earth."""
    on_earth = (np.abs(latitudes) <= 90) & (np.abs(longitudes) <= 180)
    there, here = np.radians(np.where(on_earth, latitudes, np.nan)), np.radians(latitude)
    across = np.sin(np.radians(longitudes - longitude) / 2) ** 2
    haversine = np.sin((there - here) / 2) ** 2 + np.cos(here) * np.cos(there) * across
    distances: Doubles = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
    return distances
