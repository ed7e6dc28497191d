"""Every example in the docs, the docstrings and the examples folder runs."""

import doctest
import importlib.util
import os
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import poprisk as pr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(pr.__path__, "poprisk.")]
if importlib.util.find_spec("torch") is None:
    MODULES.remove("poprisk.torch")


def skip_if_it_lacks_torch(source):
    if "import torch" in source:
        pytest.importorskip("torch")


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name
)
def test_page_runs(page):
    namespace = {"__name__": "page"}
    for block in python_blocks(page):
        skip_if_it_lacks_torch(block)
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples_hold():
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"pr": pr, "np": np})
        for name in MODULES
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_runs(script):
    skip_if_it_lacks_torch(script.read_text())
    package = str(Path(pr.__file__).parents[1])
    environment = os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": package}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout


def test_api_reference_is_current():
    pytest.importorskip("torch")
    generator = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "run docs/make_api.py"
