"""Threads and the instruction set."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.options import whole_number

MAX_THREADS = 1024


class RuntimeInfo(NamedTuple):
    """The instruction set in use, those that this CPU offers, and the number of threads."""

    isa: str
    available_isas: tuple[str, ...]
    threads: int

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


def runtime_info() -> RuntimeInfo:
    """Report the instruction set and the number of threads that the kernels use."""
    return RuntimeInfo(_core.active_isa(), _core.available_isas(), _core.thread_count())


def set_threads(n: int) -> None:
    """Use at most `n` threads, the caller's included. Results do not depend on `n`.

    The default is the least of the CPU affinity, the cgroup quota and `OMP_NUM_THREADS`.
    """
    _core.set_thread_count(whole_number(n, "the number of threads", 1, MAX_THREADS))


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls out of the pool, where a scheduler already fills the cores."""
    before = _core.work_alone(True)
    try:
        yield
    finally:
        _core.work_alone(before)


def cgroup_cpu_limit(root: Path, membership: str) -> int | None:
    """The tightest CPU quota on the cgroups in `membership` and on their ancestors, rounded up."""
    limits = []
    for line in membership.splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            mounts, files = {root}, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mounts, files = (
                {root / controllers, root / "cpu"},
                ["cpu.cfs_quota_us", "cpu.cfs_period_us"],
            )
        else:
            continue
        path = Path(group.lstrip("/"))
        for folder in (mount / part for mount in mounts for part in (path, *path.parents)):
            # No quota reads "max" or -1, or has no file.
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0 and period > 0:
                    limits.append(math.ceil(quota / period))
    return min(limits, default=None)


def _default_threads() -> int:
    limits: list[int | None] = [MAX_THREADS, os.process_cpu_count()]
    with suppress(OSError):
        limits.append(
            cgroup_cpu_limit(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup").read_text())
        )
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return min(limit for limit in limits if limit is not None and limit > 0)


def configure() -> None:
    """Choose the instruction set and the number of threads from the machine and environment."""
    available = _core.available_isas()
    isa = os.environ.get("POPRISK_ISA") or available[-1]
    if isa not in available:
        raise ValueError(f"POPRISK_ISA is {isa!r}, but this CPU offers {', '.join(available)}")
    _core.use_isa(isa)
    _core.set_thread_count(_default_threads())
    # Until it has freed a block this large, glibc hands arrays of a megabyte back to the system at
    # once, and their page faults triple the time of mid-size calls. This one is never touched.
    np.empty(31 << 20, np.uint8)
