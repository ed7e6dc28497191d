"""How tables and pictures write the names of groups, classes and models."""

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

IN_TABLE, ON_AXIS = 40, 24  # the longest names that there is room for
_END, _CONTEXT = 12, 4


def shown(key: object) -> str:
    """A name on one line, and not too long."""
    return _shortened(_on_one_line(key), IN_TABLE)


def shown_apart(keys: Iterable[object], longest: int = IN_TABLE) -> list[str]:
    """The same for several, which stay distinct: by where they differ, or else by a number."""
    texts = [_on_one_line(key) for key in keys]
    alike: dict[str, list[str]] = {}
    for text in texts:
        alike.setdefault(_shortened(text, longest), []).append(text)
    short = {}
    for name, group in alike.items():
        differences = (at for at, row in enumerate(zip_longest(*group)) if len(set(row)) > 1)
        start = next(differences, 0) - _CONTEXT if len(group) > 1 else 0
        for text in group:
            short[text] = "..." + _shortened(text[start:], longest - 3) if start > 0 else name
    names, seen = [short[text] for text in texts], Counter[str]()
    for position, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[position] = f"{name} ({seen[name]})"
    return names


def parts_of(key: object) -> tuple[object, ...]:
    """A group's value in each of its columns."""
    return key if isinstance(key, tuple) else (key,)


def _on_one_line(key: object) -> str:
    text = ", ".join("(missing)" if part is None else str(part) for part in parts_of(key))
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _shortened(text: str, longest: int) -> str:
    """Keeps both ends, since either may be what tells names apart."""
    return text if len(text) <= longest else f"{text[: longest - _END - 3]}...{text[-_END:]}"
