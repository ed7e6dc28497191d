"""Formats results, for the terminal and as Markdown."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from .peak_memory import MemoryResult
from .speed import SpeedResult

Result = SpeedResult | MemoryResult

_MISSED = "**MISSED**"


def progress_line(result: Result) -> str:
    cells = _cells(result)
    if isinstance(result, MemoryResult):
        detail = f"{cells['extra MB']} MB of {cells['limit MB']}"
    else:
        detail = f"{cells['ratio']} of {cells['target']}; {cells['poprisk ms']} ms"
        if result.floor_seconds is not None:
            detail += f", {cells['over floor']} the floor of {cells['floor ms']}"
        detail += f"; {_list_peers(_fastest_first(result))}"
    return f"{cells['met'].strip('*'):9}{result.case.name}: {detail}"


def markdown_tables(results: Sequence[Result]) -> str:
    """One table for each run of results of the same kind."""
    runs = itertools.groupby(results, type)
    return "\n\n".join(markdown_table([_cells(result) for result in run]) for _, run in runs)


def markdown_table(rows: Sequence[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cells(result: Result) -> dict[str, str]:
    cells = _memory_cells(result) if isinstance(result, MemoryResult) else _speed_cells(result)
    return {"job": result.case.job, "size": result.case.size_label, **cells}


def _memory_cells(result: MemoryResult) -> dict[str, str]:
    return {
        "extra MB": f"{result.extra_bytes / 1e6:.1f}",
        "limit MB": f"{result.limit_bytes / 1e6:.1f}",
        "met": "yes" if result.met else _MISSED,
    }


def _speed_cells(result: SpeedResult) -> dict[str, str]:
    (fastest, fastest_seconds), *others = _fastest_first(result)
    floor, multiple = result.floor_seconds, result.floor_multiple
    return {
        "poprisk ms": milliseconds(result.our_seconds),
        "fastest peer": fastest,
        "its ms": milliseconds(fastest_seconds),
        "ratio": f"{result.ratio:.2f}x",
        "target": f"{result.case.target:g}x",
        "floor ms": "" if floor is None else milliseconds(floor),
        "over floor": "" if multiple is None else f"{multiple:.2f}x",
        "met": "by ratio" if result.met_by_ratio else "at floor" if result.met else _MISSED,
        "other peers, ms": _list_peers(others),
    }


def _fastest_first(result: SpeedResult) -> list[tuple[str, float]]:
    return sorted(result.peer_seconds.items(), key=lambda peer: peer[1])


def _list_peers(peers: Iterable[tuple[str, float]]) -> str:
    return "; ".join(f"{name} {milliseconds(seconds)}" for name, seconds in peers)


def milliseconds(seconds: float) -> str:
    return np.format_float_positional(seconds * 1e3, precision=3, fractional=False, trim="-")
