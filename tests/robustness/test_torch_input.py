"""Whatever it is given, `poprisk.torch` has PyTorch's loss and gradient, or an error as it does."""

import inspect
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robustness.contract import examples
from robustness.draws import one
from robustness.oddities import ENTRIES, VALUES

torch = pytest.importorskip("torch")
adapter = pytest.importorskip("poprisk.torch")

SHAPE = (131, 127)  # enough values to reach the kernels
DTYPES = (torch.float32, torch.bfloat16, torch.int64, torch.uint8, torch.bool, torch.complex64)
DAMAGE = {
    "none": lambda t: t,
    "empty": lambda t: t[:0],
    "no columns": lambda t: t[..., :0],
    "one row": lambda t: t[:1],
    "one number": lambda t: t.flatten()[0],
    "short": lambda t: t[:-1],
    "leading axis": lambda t: t[None],
    "trailing axis": lambda t: t[..., None],
    "flat": torch.flatten,
    "swapped axes": lambda t: t.transpose(0, -1),
    "by column": lambda t: t.transpose(0, -1).contiguous().transpose(0, -1),
    "strided": lambda t: torch.stack([t, t], -1)[..., 1],
    "constant": lambda t: t[:1].expand(t.shape),
    "zeros": torch.zeros_like,
    "negated": torch.neg,
    "lazily negated": lambda t: (t * -1j).conj().imag,
    "sparse": lambda t: t.to_sparse(),
    "array": lambda t: t.numpy(),
    **{str(dtype): lambda t, dtype=dtype: t.to(dtype) for dtype in DTYPES},
}


def draw_arguments(data, name):
    rng = np.random.default_rng(one(data, range(20)))
    arrays = {"input": rng.normal(size=SHAPE), "target": rng.dirichlet(np.ones(SHAPE[1]), SHAPE[0])}
    if name == "gaussian_nll_loss":
        arrays["var"] = 0.5 + rng.random(SHAPE)
    elif one(data, [False, True]):
        arrays[one(data, [key for key in parameters(name) if "weight" in key])] = rng.random(
            SHAPE[1]
        )
    if name == "cross_entropy" and one(data, [True, False]):
        arrays["target"] = rng.integers(SHAPE[1], size=SHAPE[0])
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


def parameters(name):
    return list(inspect.signature(getattr(adapter, name)).parameters)


def loss_and_gradient(function, arguments):
    values = arguments["input"]
    tracked = isinstance(values, torch.Tensor) and values.is_floating_point()
    if tracked:
        values = values.detach().requires_grad_()
    try:
        with warnings.catch_warnings(action="ignore"):
            loss = function(**arguments | {"input": values})
            return [loss, *(torch.autograd.grad(loss.sum(), values) if tracked else ())]
    except Exception as error:
        return error


def assert_agrees(name, arguments):
    dense = [t for t in arguments.values() if isinstance(t, torch.Tensor) and not t.is_sparse]
    before = [tensor.clone() for tensor in dense]
    found = loss_and_gradient(getattr(adapter, name), arguments)
    torch.testing.assert_close(dense, before, rtol=0, atol=0, equal_nan=True)
    expected = loss_and_gradient(getattr(torch.nn.functional, name), arguments)
    if isinstance(expected, Exception):
        assert isinstance(found, Exception), expected
        return
    assert not isinstance(found, Exception), found
    tolerance = {torch.bfloat16: 0.1, torch.float32: 1e-4}
    loosest = max(tolerance.get(tensor.dtype, 1e-9) for tensor in dense)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        defined = ~theirs.isnan()  # PyTorch takes 0 * inf for NaN
        torch.testing.assert_close(ours[defined], theirs[defined], rtol=loosest, atol=loosest)


@pytest.mark.parametrize("name", adapter.__all__)
@examples(25)
@given(st.data())
def test_damaged_tensors(name, data):
    tensors, damage = draw_arguments(data, name), DAMAGE[one(data, DAMAGE)]
    for key in data.draw(st.sets(st.sampled_from(list(tensors)), min_size=1)):
        tensors[key] = damage(tensors[key])
    assert_agrees(name, tensors | {"reduction": one(data, ["mean", "sum", "none"])})


@pytest.mark.parametrize("name", adapter.__all__)
@examples(15)
@given(st.data())
def test_an_odd_entry(name, data):
    tensors = draw_arguments(data, name)
    values = tensors[one(data, tensors)].view(-1)
    odd = ENTRIES if values.is_floating_point() else [-100, -1, SHAPE[1], 2**40, -(2**63)]
    values[one(data, [0, 17, -1])] = one(data, odd)
    assert_agrees(name, tensors | {"reduction": one(data, ["mean", "sum", "none"])})


@pytest.mark.parametrize("name", adapter.__all__)
@examples(20)
@given(st.data())
def test_odd_arguments(name, data):
    odd = {one(data, parameters(name)): one(data, VALUES)}
    assert_agrees(name, draw_arguments(data, name) | odd)
