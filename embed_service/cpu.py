"""How many cores this process may really use."""

import math
import os
from pathlib import Path


def visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """More threads than the quota would be throttled together, which stalls every call."""
    cores = visible_cores()
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = " ".join((cgroup / name).read_text() for name in files).split()
        except OSError:
            continue
        if quota.isdigit():
            return max(1, min(cores, math.floor(int(quota) / int(period))))
    return cores
