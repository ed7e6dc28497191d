"""A layer uses only the layers above it in docs/architecture.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import poprisk as pr

ROOT = Path(__file__).parents[1]
NATIVE_LAYERS = ["core", "simd", "kernels", "bindings"]
PYTHON_LAYERS = [
    {"_plots"},
    {"_core", "_types", "_names", "_results", "_undefined", "_progress"},
    {"_inputs"},
    {"_runtime", "_transforms", "_losses", "_ranking", "_thresholds"},
    {"_calibration", "_calibrators", "_calibration_tests", "_populations"},
    {"_uncertainty", "_reports", "_streaming"},
    {"sklearn", "torch", "dask"},
]
DEPTH = {name: depth for depth, names in enumerate(PYTHON_LAYERS) for name in names}


def imported_parts(path):
    """The children of `poprisk` that a file imports."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("poprisk."))


def test_python_imports_point_upward():
    package = ROOT / "python" / "poprisk"
    wrong = []
    for path in package.rglob("*.py"):
        part = path.relative_to(package).parts[0].removesuffix(".py")
        if part != "__init__":
            wrong += [
                (path.name, used)
                for used in imported_parts(path)
                if DEPTH.get(used, 99) > DEPTH[part]
            ]
    assert wrong == []


@pytest.mark.parametrize("layer", NATIVE_LAYERS)
def test_native_includes_point_upward(layer):
    allowed = NATIVE_LAYERS[: NATIVE_LAYERS.index(layer) + 1]
    for path in (ROOT / "csrc" / layer).iterdir():
        text = path.read_text()
        assert set(re.findall(r'#include "(\w+)/', text)) <= set(allowed), path
        assert layer == "bindings" or not re.search("pybind11|Python.h|numpy/", text), path
        assert layer == "simd" or not re.search(r"xsimd::|\b_mm\d*_", text), path


def test_importing_loads_no_heavy_library():
    script = (
        "import sys, poprisk, poprisk.sklearn; [getattr(poprisk, n) for n in poprisk.__all__];"
        "print(*{'scipy', 'matplotlib', 'pandas', 'tqdm', 'sklearn', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(pr.__file__).parents[1],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == []
