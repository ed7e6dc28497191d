"""Finds the topics and selects cases from them."""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass

from . import cases
from .case import Case, MemoryCase


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    cases: Sequence[Case | MemoryCase]


def topic_names() -> list[str]:
    modules = pkgutil.iter_modules(cases.__path__)
    return [module.name for module in modules if not module.name.startswith("_")]


def load_topic(name: str, filters: Sequence[Sequence[str]] = ()) -> Topic:
    """The topic, with the cases whose name holds every substring of at least one filter."""
    module = importlib.import_module(f"{cases.__name__}.{name}")
    selected = [
        case
        for case in module.CASES
        if not filters or any(_matches(case.name, substrings) for substrings in filters)
    ]
    return Topic(name, module.TITLE, selected)


def _matches(name: str, substrings: Sequence[str]) -> bool:
    def plain(text: str) -> str:
        return text.lower().replace(",", "")

    return all(plain(substring) in plain(name) for substring in substrings)
