"""How many cores this process may keep busy. joblib can tell too, but is slow to import."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that we may run on, or fewer under a CPU quota such as `docker run --cpus` sets."""
    allowed = getattr(os, "sched_getaffinity", None)
    return min([len(allowed(0)) if allowed else os.cpu_count() or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """Yield the CPU quotas, in whole cores, of our control group and those above it. Only Linux has them."""
    with suppress(OSError):
        for line in os.fsdecode(_OWN_GROUPS.read_bytes()).splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers:  # cgroup v2
                top, files = _GROUPS, ["cpu.max"]
            elif "cpu" in controllers.split(","):  # cgroup v1
                top, files = _GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            else:
                continue
            # A container may see its own group at the top, whatever path the line gives.
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError):
                    quota, period = " ".join((top / folder / file).read_text() for file in files).split()
                    if quota not in ("max", "-1"):
                        yield math.ceil(int(quota) / int(period))
