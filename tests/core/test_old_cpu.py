"""No wide instruction leaks into the code that an older CPU runs."""

import platform
import shutil

import numpy as np
import pytest

from support.process import call_everything, run_python
from support.tolerance import assert_close

QEMU = shutil.which("qemu-x86_64")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build"),
    pytest.mark.skipif(QEMU is None, reason="needs qemu-x86_64, from the package qemu-user"),
]


@pytest.mark.parametrize(
    ("cpu", "isas"), [("Nehalem", ["baseline"]), ("Haswell", ["baseline", "avx2"])]
)
def test_every_kernel_on_an_emulated_cpu(tmp_path, cpu, isas):
    arguments = 2100, ["float16", "float32", "float64"]
    path = tmp_path / "results.npz"
    code = f"""
        import numpy as np
        import poprisk as pr
        from support.process import call_everything

        info = pr.runtime_info()
        assert set(info.available_isas) == set({isas}), info
        assert info.isa == {isas[-1]!r}, info
        np.savez({str(path)!r}, **call_everything(*{arguments}))
    """
    run_python(code, launcher=[QEMU, "-cpu", cpu])
    with np.load(path) as emulated:
        for name, expected in call_everything(*arguments).items():
            # Terms cancel in some results, so the largest value stands in for their size.
            size = np.abs(expected[np.isfinite(expected)]).max()
            dtype = name.partition("-")[0]
            assert_close(emulated[name], expected, dtype, size=size, factor=2, note=name)
