"""Real predictions and the values their authors published, kept beside the checkout."""

import csv
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).resolve().parents[2].parent / "shared" / "data"


def _path(name):
    if not FOLDER.is_dir():
        pytest.skip(f"the real data sets may not be redistributed, and {FOLDER} is absent")
    return FOLDER / name


def _rows(name):
    with _path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _column(cells):
    try:
        return np.array([np.nan if cell in ("", "NA") else float(cell) for cell in cells])
    except ValueError:
        return np.array(cells)


def load(name):
    """A file's columns by name: float64 where they are numbers, otherwise strings."""
    if name.endswith(".npz"):
        with np.load(_path(name)) as arrays:
            return dict(arrays)
    rows = _rows(name)
    return {key: _column([row[key] for row in rows]) for key in rows[0]}


def assert_published(actual, name, quantity):
    (row,) = (r for r in _rows("published.csv") if (r["file"], r["quantity"]) == (name, quantity))
    expected = pytest.approx(float(row["published"]), rel=0, abs=float(row["abs_tol"]))
    assert actual == expected, f"{quantity}, from {row['source']}"
