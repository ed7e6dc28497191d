"""The stored format, which docs/streaming.md describes: a JSON header and arrays in a ZIP file."""

import json
import os
import secrets
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from numpy.lib.format import read_array, write_array

from poprisk._streaming.runs import Run
from poprisk._streaming.settings import Settings, checked_settings
from poprisk._streaming.state import Form, Part, State
from poprisk._streaming.stored_labels import decoded, encoded
from poprisk._thresholds import Costs
from poprisk._types import Array
from poprisk._uncertainty.rows import Task

FORMAT = "poprisk.Accumulator"
VERSION = 1
_HEADER, _SEAL = "header.json", "seal"
_MASSES = ("positives", "negatives", "positive_squares", "negative_squares")
# What zipfile, json and NumPy raise on damaged bytes, and what a field of the wrong type causes.
_DAMAGE = (zipfile.BadZipFile, EOFError, LookupError, ValueError, TypeError, RuntimeError, OSError)


def save(path: str | os.PathLike[str], settings: Settings, state: State | None) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            _write(file, settings, state)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _write(file: IO[bytes], settings: Settings, state: State | None) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "threshold": encoded(settings.threshold),
        "costs": None if settings.costs is None else settings.costs.matrix.tolist(),
        "auc_tolerance": settings.auc_tolerance,
        "state": None if state is None else _described(state),
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header, allow_nan=False))
        for number, part in enumerate(() if state is None else state.parts):
            for name, array in _arrays_of(part).items():
                with archive.open(f"{number}/{name}.npy", "w", force_zip64=True) as member:
                    write_array(member, array, allow_pickle=False)
        archive.writestr(_SEAL, _seal_of(archive))


def _seal_of(archive: zipfile.ZipFile) -> bytes:
    """A checksum of the other members' checksums, which a file that was edited fails."""
    members = sorted(f"{m.filename} {m.CRC}" for m in archive.infolist() if m.filename != _SEAL)
    return b"%08x" % zlib.crc32("\n".join(members).encode())


def _described(state: State) -> dict[str, Any]:
    task, classes, grouped, clustered = state.form
    return {
        "problem": task.problem,
        "kind": task.kind,
        "width": task.width,
        "threshold": encoded(task.threshold),
        "columns": task.columns,
        "classes": encoded(classes),
        "labels": encoded(state.labels),
        "dtype": state.dtype,
        "clustered": clustered,
        "groups": [encoded(key) for key in state.groups] if grouped else None,
        "runs": [
            [{"level": run.level, "weighted": len(run.masses) > 2} for run in part.runs]
            for part in state.parts
        ],
    }


def _arrays_of(part: Part) -> dict[str, Array]:
    arrays = {"sums": part.sums}
    for number, run in enumerate(part.runs):
        named = dict(zip(_MASSES, run.masses, strict=False), scores=run.scores, highest=run.highest)
        arrays |= {f"{number}/{name}": array for name, array in named.items() if array is not None}
    return arrays


class _NewerFormatError(Exception):
    pass


def load(path: str | os.PathLike[str]) -> tuple[Settings, State | None]:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except _NewerFormatError as error:
            raise ValueError(
                f"{path} has format version {error}, but this poprisk reads up to {VERSION}; "
                "upgrade poprisk"
            ) from None
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is truncated, damaged or not a saved Accumulator ({error})"
            ) from error


def _read(archive: zipfile.ZipFile) -> tuple[Settings, State | None]:
    # First, so that no damaged length or shape is ever acted on.
    if (member := archive.testzip()) is not None:
        raise ValueError(f"the checksum of {member} is wrong")
    header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION:
        raise _NewerFormatError(header["version"])
    if archive.read(_SEAL) != _seal_of(archive):
        raise ValueError("a member was changed after it was saved")
    tolerance, costs, described = header["auc_tolerance"], header["costs"], header["state"]
    settings = checked_settings(
        tolerance is None,
        decoded(header["threshold"]),
        None if costs is None else Costs.from_matrix(costs),
        tolerance or 1e-4,
    )
    return settings, None if described is None else _read_state(archive, described)


def _read_state(archive: zipfile.ZipFile, described: dict[str, Any]) -> State:
    task = Task(
        described["problem"],
        described["kind"],
        described["width"],
        decoded(described["threshold"]),
        tuple(described["columns"]),
    )
    whole, *parts = (
        Part(
            _read_array(archive, f"{number}/sums"),
            tuple(_read_run(archive, f"{number}/{i}", **run) for i, run in enumerate(runs)),
        )
        for number, runs in enumerate(described["runs"])
    )
    keys = described["groups"]
    form = Form(task, decoded(described["classes"]), keys is not None, described["clustered"])
    groups = dict(zip(map(decoded, keys or ()), parts, strict=True))
    return State(form, described["dtype"], whole, groups, decoded(described["labels"]))


def _read_run(archive: zipfile.ZipFile, folder: str, level: int, weighted: bool) -> Run:
    names = "scores", *_MASSES[: 4 if weighted else 2], *(("highest",) if level else ())
    scores, *columns = (_read_array(archive, f"{folder}/{name}") for name in names)
    if any(len(column) != len(scores) for column in columns) or (scores[1:] >= scores[:-1]).any():
        raise ValueError(f"{folder} is not a ranking")
    highest = columns.pop() if level else None
    return Run(scores, tuple(columns), highest, level)


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array = read_array(member, allow_pickle=False)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise ValueError(f"{name} is not a column of numbers")
    return array
