"""Tables of text, drawn for a terminal or as HTML. Every cell stays text."""

import html
import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np


class Cell(NamedTuple):
    text: str
    detail: str = ""  # in small type beneath it; a terminal has no room for it
    plain: str | None = None  # what a terminal shows instead of the text


class Table(NamedTuple):
    """A row of a single string is a heading. The first column names the rows."""

    header: Sequence[str]
    rows: Sequence[str | Sequence[Cell | str]]
    title: str = ""
    footnote: str = ""

    def to_text(self) -> str:
        indent = "  " if any(isinstance(row, str) for row in self.rows) else ""
        lines = [list(self.header)] + [
            [row] if isinstance(row, str) else [indent + _plain(row[0]), *map(_plain, row[1:])]
            for row in self.rows
        ]
        columns = zip(*(line for line in lines if len(line) > 1), strict=True)
        widths = [max(map(_width, column)) for column in columns]
        aligned = (
            "  ".join(
                " " * (width - _width(text)) + text if k else text + " " * (width - _width(text))
                for k, (text, width) in enumerate(zip(line, widths, strict=False))
            ).rstrip()
            for line in lines
        )
        return "\n".join(filter(None, [self.title, *aligned, self.footnote]))

    def to_html(self) -> str:
        head = "".join(f'<th scope="col">{html.escape(name)}</th>' for name in self.header)
        body = "".join(
            f'<tr class="section"><th colspan="{len(self.header)}">{html.escape(row)}</th></tr>'
            if isinstance(row, str)
            else f'<tr><th scope="row">{_marked_up(row[0])}</th>'
            + "".join(f"<td>{_marked_up(cell)}</td>" for cell in row[1:])
            + "</tr>"
            for row in self.rows
        )
        return (
            tag("h2", self.title)
            + f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody>'
            + f"</table></div>{tag('p', self.footnote, 'note')}"
        )


# Colours are inherited, so that tables suit light and dark notebooks.
STYLE = """
.poprisk table{border-collapse:collapse;font-variant-numeric:tabular-nums}
.poprisk th,.poprisk td{padding:.3em .6em;text-align:right;vertical-align:top;
border-bottom:1px solid #8883}
.poprisk td{white-space:nowrap}
.poprisk thead th{vertical-align:bottom;font-size:.85em;border-bottom:1px solid #888}
.poprisk tr>:first-child{text-align:left;padding-left:0}
.poprisk tbody th{font-weight:400}
.poprisk .section th{font-weight:600;padding-top:.9em}
.poprisk small{display:block;font-size:.78em;opacity:.7}
.poprisk .note{font-size:.85em;opacity:.8;margin:.5em 0}
.poprisk .scroll{overflow-x:auto}
.poprisk h2{font-size:1.15em;margin:1.6em 0 .4em}
"""


def in_notebook(markup: str) -> str:
    """Markup with its style. The classes keep MathJax away from dollar signs in names."""
    return (
        f'<style>{STYLE}</style><div class="poprisk tex2jax_ignore mathjax_ignore">{markup}</div>'
    )


def tag(name: str, text: str, kind: str = "") -> str:
    """An element that holds text, or nothing if there is none."""
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{html.escape(text)}</{name}>" if text else ""


def number(value: float, decimals: int = 4) -> str:
    if math.isnan(value):
        return "n/a"
    if value == 0 or 10 ** (2 - decimals) / 10 <= abs(value) < 100:
        return f"{value:.{decimals}f}"
    return f"{value:,.1f}" if 100 <= abs(value) < 1e6 else f"{value:.{decimals - 1}g}"


def span(low: float, high: float, decimals: int = 4) -> str:
    return "" if math.isnan(low) else f"{number(low, decimals)} to {number(high, decimals)}"


def amount(weight: float) -> str:
    """A count, or a sum of weights."""
    whole = weight < 1e15 and (weight >= 1000 or float(weight).is_integer())
    return f"{weight:,.0f}" if whole else f"{weight:.4g}"


def strict_json(data: Any, indent: int | None) -> str:
    """JSON with null for NaN, and "inf" or "-inf" for an infinity."""
    return json.dumps(_as_json(data), indent=indent, allow_nan=False)


def _as_json(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.number, np.bool_)):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_as_json(item) for item in value]
    return value if value is None or isinstance(value, (str, int)) else str(value)


def _plain(cell: Cell | str) -> str:
    return cell if isinstance(cell, str) else cell.plain or cell.text


def _marked_up(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return html.escape(cell)
    return html.escape(cell.text) + tag("small", cell.detail)


def _width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)
