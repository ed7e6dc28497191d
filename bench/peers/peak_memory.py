"""Measures a call's peak memory by Linux's high-water mark, which sees native allocations too."""

import ctypes
import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .case import Call, MemoryCase

_WARM_UP_LENGTH = 32


@dataclass(frozen=True)
class MemoryResult:
    case: MemoryCase
    extra_bytes: int
    limit_bytes: int

    @property
    def met(self) -> bool:
        return self.extra_bytes <= self.limit_bytes


def measure_memory(case: MemoryCase) -> MemoryResult:
    # A fresh process holds no scratch from earlier calls that this one could reuse unseen.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_here, case).result()


def _measure_here(case: MemoryCase) -> MemoryResult:
    # A tiny call first, so that imports and pages of code are not counted as working memory.
    case.setup(*(min(length, _WARM_UP_LENGTH) for length in case.size)).call()
    workload = case.setup(*case.size)
    peak, result = peak_bytes(workload.call)
    return MemoryResult(case, max(peak - getattr(result, "nbytes", 0), 0), workload.limit_bytes)


def peak_bytes(call: Call) -> tuple[int, Any]:
    """How far the call raises this process's resident memory, and its result."""
    _release_free_memory()
    Path("/proc/self/clear_refs").write_text("5")  # Lowers the mark to what is resident now.
    before = _status_bytes("VmRSS")
    result = call()
    return _status_bytes("VmHWM") - before, result


def _release_free_memory() -> None:
    """Pages that the setup freed stay resident, and would hide the call's own allocations."""
    gc.collect()
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)


def _status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
