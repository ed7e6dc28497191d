"""What any call must do: give a value or a deliberate error, quietly, and leave its input be."""

import numbers
import os
import traceback
import warnings
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, settings

import poprisk as pr


def examples(count):
    """Repeatable settings. POPRISK_EXAMPLES multiplies the examples, for a deeper search."""
    return settings(
        max_examples=count * int(os.environ.get("POPRISK_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def outcome(function, *positional, **arguments):
    """The result, or the `ValueError` or `TypeError` that poprisk raised on purpose."""
    arrays = [a for a in (*positional, *arguments.values()) if isinstance(a, np.ndarray)]
    arrays = [array for array in arrays if array is not arguments.get("out")]
    before = [array.tobytes() for array in arrays]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", UserWarning)  # poprisk's own; NumPy's are not these
            result = function(*positional, **arguments)
    except (ValueError, TypeError) as error:
        source = traceback.extract_tb(error.__traceback__)[-1]
        ours = Path(source.filename).is_relative_to(Path(pr.__file__).parent)
        # one_of is native, so its errors come from the line that calls it.
        if not (ours and (source.line.startswith("raise") or "one_of(" in source.line)):
            raise
        result = error
    assert [array.tobytes() for array in arrays] == before, "an input was changed"
    return result


def figures(result, skipped=(), path=""):
    """The numbers of a result, by where they stand in it."""
    if hasattr(result, "to_dict"):
        result = result.to_dict()
    if isinstance(result, (list, tuple)):
        result = dict(enumerate(result))
    if isinstance(result, dict):
        parts = [figures(v, skipped, f"{path}/{k}") for k, v in result.items() if k not in skipped]
        return {key: value for part in parts for key, value in part.items()}
    if isinstance(result, np.ndarray) and result.dtype.kind in "biuf":
        return {path: result.astype(float).squeeze()}
    return {path: float(result)} if isinstance(result, numbers.Real) else {}


def assert_same(result, expected, tolerance=1e-7, skipped=()):
    if isinstance(expected, Exception):  # a fit may have no optimum
        assert type(result) is type(expected)
        return
    if isinstance(result, Exception):
        raise result
    found, wanted = figures(result, skipped), figures(expected, skipped)
    assert wanted
    assert found.keys() == wanted.keys()
    for path, value in wanted.items():
        if not np.array_equal(found[path], value, equal_nan=True):
            np.testing.assert_allclose(found[path], value, tolerance, tolerance, err_msg=path)
