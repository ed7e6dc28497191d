"""A calibrator's stored form: plain JSON, checked in full when it is read."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from poprisk._calibrators.maps import FARTHEST_KNOT, METHODS, Parameters
from poprisk._calibrators.temperature import LIMIT

FORMAT, VERSION = "poprisk.Calibrator", 1
FIELDS = ("method", "classes", "positive_column", "group_columns", "groups", "maps")

_RANGES = {
    "temperature": {"temperature": (1 / LIMIT, LIMIT)},
    "platt": {"slope": (-1e308, 1e308), "intercept": (-1e308, 1e308)},
    "beta": {"intercept": (-1e308, 1e308), "a": (0.0, 1e308), "b": (0.0, 1e308)},
}


def maps_per_group(method: str, classes: int) -> int:
    return 1 if method == "temperature" or classes == 2 else classes


def plain_key(key: Any) -> Any:
    """A group's key or a column's name as JSON holds it."""
    if isinstance(key, tuple):
        return [plain_key(part) for part in key]
    value = key.item() if isinstance(key, (np.number, np.bool_, np.str_)) else key
    if isinstance(key, np.timedelta64) or not _is_plain(value):
        raise TypeError(f"JSON cannot hold the group {key!r}; fit with the groups as strings")
    return value


def read(stored: Any) -> dict[str, Any]:
    """The fields of a calibrator, which share nothing with `stored`."""
    if not isinstance(stored, Mapping):
        raise TypeError(
            f"a stored calibrator is a dict, not {type(stored).__name__}; "
            "parse JSON text with json.loads first"
        )
    if stored.get("format") != FORMAT:
        raise ValueError(f'this is not a stored calibrator: its "format" is not "{FORMAT}"')
    if type(version := stored.get("version")) is not int or version != VERSION:
        raise ValueError(
            f"the calibrator is stored in version {version!r}, and this poprisk reads version "
            f"{VERSION}; upgrade poprisk if the file is newer"
        )
    _require_keys(stored, ("format", "version", *FIELDS), "it")
    method, classes, positive, columns, groups, maps = (stored[name] for name in FIELDS)
    _require(method in METHODS, f"method must be one of {', '.join(METHODS)}")
    _require(type(classes) is int and classes >= 2, "classes must be a whole number from 2")
    _require(type(positive) is int and positive in (0, 1), "positive_column must be 0 or 1")
    columns, groups = _read_keys(columns, "group_columns"), _read_keys(groups, "groups")
    _require(columns is None or groups is not None, "group_columns needs groups")
    if columns is not None and groups is not None and len(columns) > 1:
        fitting = all(isinstance(key, tuple) and len(key) == len(columns) for key in groups)
        _require(fitting, "each group needs one value per group column")
    count, width = len(groups or [None]), maps_per_group(method, classes)
    _require(
        _is_list(maps, count) and all(_is_list(group, width) for group in maps),
        f"maps must be {count} list(s), one per group, of {width} map(s) each",
    )
    maps = tuple(
        tuple(_read_map(method, one, f"maps[{g}][{k}]") for k, one in enumerate(group))
        for g, group in enumerate(maps)
    )
    return dict(zip(FIELDS, (method, classes, positive, columns, groups, maps), strict=True))


def _read_map(method: str, stored: Any, where: str) -> Parameters:
    if method != "isotonic":
        _require_keys(stored, tuple(_RANGES[method]), where)
        for name, (low, high) in _RANGES[method].items():
            valid = _is_within(stored[name], low, high)
            _require(valid, f"{where}.{name} must be a number in [{low:g}, {high:g}]")
        return {name: float(value) for name, value in stored.items()}
    _require_keys(stored, ("scale", "knots", "rates"), where)
    scale, knots, rates = stored["scale"], stored["knots"], stored["rates"]
    _require(scale in ("probs", "logits"), f"{where}.scale must be probs or logits")
    _require(
        _is_list(knots) and _is_list(rates, len(knots)),
        f"{where} needs as many rates as knots, and at least one",
    )
    low, high = (0.0, 1.0) if scale == "probs" else (-FARTHEST_KNOT, FARTHEST_KNOT)
    _require(
        all(_is_within(x, low, high) for x in knots) and all(a < b for a, b in pairwise(knots)),
        f"{where}.knots must be rising numbers in [{low:g}, {high:g}]",
    )
    _require(
        all(_is_within(rate, 0, 1) and 0 < rate < 1 for rate in rates) and sorted(rates) == rates,
        f"{where}.rates must lie strictly between 0 and 1, and never fall",
    )
    return {"scale": scale, "knots": list(map(float, knots)), "rates": list(map(float, rates))}


def _read_keys(stored: Any, name: str) -> tuple[Any, ...] | None:
    def read_key(key: Any, depth: int) -> Any:
        if isinstance(key, list) and depth < 8:
            return tuple(read_key(part, depth + 1) for part in key)
        _require(_is_plain(key), f"{name} must hold strings, numbers, null or lists of those")
        return key

    if stored is None:
        return None
    _require(_is_list(stored), f"{name} must be null, or a list that is not empty")
    keys = tuple(read_key(key, 0) for key in stored)
    _require(len(set(keys)) == len(keys), f"{name} repeats a value")
    return keys


def _is_plain(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, (str, int))


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and low <= value <= high


def _is_list(value: Any, length: int | None = None) -> bool:
    return isinstance(value, list) and bool(value) and length in (None, len(value))


def _require_keys(stored: Any, names: tuple[str, ...], where: str) -> None:
    _require(isinstance(stored, Mapping), f"{where} must be a dict")
    for name in names:
        _require(name in stored, f"{where} lacks {name!r}")
    for name in stored:
        _require(name in names, f"{where} has the unknown entry {name!r}")


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise ValueError(f"the stored calibrator is damaged: {rule}; store it again, or refit it")
