"""Fixtures shared by every suite."""

import numpy as np
import pytest

import poprisk as pr
from poprisk import _core

pytest.register_assert_rewrite("support")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=pr.runtime_info().available_isas)
def isa(request):
    """Run the test once on each instruction set that this CPU has."""
    before = pr.runtime_info().isa
    _core.use_isa(request.param)
    yield request.param
    _core.use_isa(before)


@pytest.fixture(params=[np.float32, np.float64], ids=["float32", "float64"])
def dtype(request):
    """Run the test once at each precision that the kernels compute in."""
    return request.param


@pytest.fixture
def set_threads():
    """`poprisk.set_threads`, undone after the test."""
    before = pr.runtime_info().threads
    yield pr.set_threads
    pr.set_threads(before)
