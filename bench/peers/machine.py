"""Describes where a table was measured."""

import os
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Any other peer is named as pip names it. Whatever follows a comma describes how it was called.
_DISTRIBUTIONS = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime"}


def describe_machine(peers: Iterable[str]) -> str:
    import poprisk as pr

    runtime = pr.runtime_info()
    libraries = sorted({"NumPy", *(peer.split(",")[0] for peer in peers)}, key=str.lower)
    return (
        f"{_processor()}, {CORES} cores; poprisk on {runtime.isa} with {runtime.threads} threads; "
        f"Python {platform.python_version()}, {', '.join(map(_with_version, libraries))}."
    )


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def _with_version(library: str) -> str:
    try:
        return f"{library} {metadata.version(_DISTRIBUTIONS.get(library, library))}"
    except metadata.PackageNotFoundError:
        return library
