"""Half types, read and written, against NumPy's and PyTorch's own conversions."""

import numpy as np
import pytest

import poprisk as pr
from poprisk import _core
from poprisk._inputs import unlabelled_batch
from poprisk._inputs.arrays import as_numbers


def copied(values, out):
    """Pass values through the reader and the writer alone."""
    _core.positive_column(unlabelled_batch("scores", values), out)
    return out


def test_every_half_is_read_exactly(isa):
    torch = pytest.importorskip("torch")
    bits = np.arange(2**16).astype(np.uint16)
    brain = torch.from_numpy(bits.view(np.int16)).view(torch.bfloat16)
    for values, exact in [
        (bits.view(np.float16), bits.view(np.float16).astype(np.float32)),
        (brain, brain.float().numpy()),
    ]:
        for step in (1, 3):
            got = copied(values[::step], np.empty(len(exact[::step]), np.float32))
            np.testing.assert_array_equal(got, exact[::step])


def test_halves_are_written_to_the_nearest_even(isa, rng):
    torch = pytest.importorskip("torch")
    ties = np.arange(2**20, dtype=np.uint32) << 12
    values = np.concatenate([ties, rng.integers(0, 2**32, 10**5, np.uint32)]).view(np.float32)
    for dtype in (torch.float16, torch.bfloat16):
        for step in (1, 2):
            out = torch.empty(step * len(values), dtype=dtype)[::step]
            copied(values, as_numbers(out, "out"))
            np.testing.assert_array_equal(out.float(), torch.from_numpy(values).to(dtype).float())


def test_large_integers_are_not_wrapped(isa):
    y = np.array([2**32, -(2**40), 2**31, 1] * 8)
    assert pr.squared_error(y, mean=y.astype(float)) == 0


@pytest.mark.parametrize(
    "items",
    [
        [1.5, -0.0],
        [1, -(2**63)],
        [True, False],
        [[[1.0, 2.0]], [[3.0, 4.0]]],
        [1, 2.5],
        [2.5, 1],
        [True, 2],
        [1, 2**63],
        [[1, 2], (3, 4)],
        [],
        [[]],
    ],
    ids=repr,
)
def test_lists_are_read_as_numpy_reads_them(items):
    np.testing.assert_array_equal(as_numbers(items, "x"), np.asarray(items), strict=True)


@pytest.mark.parametrize("items", [[[1.0], [1.0, 2.0]], [[1.0], 2.0], [1, [2]]], ids=repr)
def test_ragged_lists_are_refused(items):
    with pytest.raises(ValueError, match="rectangular"):
        as_numbers(items, "x")
