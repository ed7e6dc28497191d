"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path
from typing import Any

MODULES = ["poprisk", "poprisk.sklearn", "poprisk.torch", "poprisk.dask"]
PAGE = Path(__file__).with_name("api.md")


def signature(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def prose(item: object) -> str:
    """The docstring, with its examples fenced."""
    text = inspect.getdoc(item) or ""
    return re.sub(
        r"^>>> .*?(?=\n\n|\Z)", r"```pycon\n\g<0>\n```", text, flags=re.DOTALL | re.MULTILINE
    )


def members(cls: type) -> str:
    rows = []
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if name.startswith("_") or not owner.__module__.startswith("poprisk"):
            continue
        if isinstance(member, (property, cached_property)):
            title = name
        elif inspect.isroutine(member):
            member = getattr(cls, name)
            title = signature(name, member)
        else:
            continue
        text = " ".join((inspect.getdoc(member) or "").partition(">>>")[0].split())
        rows.append(f"- `{title}`" + (f": {text}" if text else ""))
    fields = ", ".join(f"`{name}`" for name in vars(cls).get("_fields", ()))
    return "\n\n".join(filter(None, [fields and f"Fields: {fields}.", "\n".join(rows)]))


def entry(name: str, item: Any) -> str:
    is_class = inspect.isclass(item)
    is_called = not is_class or "__init__" in vars(item)
    parts = [f"### {name}", f"`{signature(name, item)}`" if is_called else "", prose(item)]
    return "\n\n".join(filter(None, [*parts, members(item) if is_class else ""]))


def page() -> str:
    parts = [
        "# API reference",
        "Generated from the docstrings by `docs/make_api.py`. The arguments that most functions "
        "share\nare in the [conventions](conventions.md).",
    ]
    for module in map(importlib.import_module, MODULES):
        parts.append(f"## {module.__name__}")
        parts += [
            entry(name, getattr(module, name)) for name in sorted(module.__all__, key=str.lower)
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
