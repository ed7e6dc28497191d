"""A report as one HTML page. It has no script, and its policy forbids loading anything."""

from __future__ import annotations

import base64
import html
from typing import TYPE_CHECKING

from poprisk._names import shown_apart
from poprisk._plots.panels import as_svg
from poprisk._reports import layout
from poprisk._reports.contents import CALIBRATION_BINS
from poprisk._reports.pictures import panels_of
from poprisk._uncertainty.formatting import STYLE, number, span, tag
from poprisk._undefined import hushed

if TYPE_CHECKING:
    from poprisk._reports.report import Report

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PAGE_STYLE = """
body{margin:0 auto;padding:2rem 1.5rem;max-width:68rem;color:#1c2430;background:#fff;
font:15px/1.45 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif}
h1{margin:0;font-size:1.7em;overflow-wrap:anywhere}
.lead{margin:.2em 0 1.2em;color:#556}
.cards{display:grid;grid-template-columns:repeat(auto-fit,minmax(9.5rem,1fr));gap:.7rem}
.card{padding:.7em .9em;border-radius:.5em;background:#f0f5f9}
.card b{display:block;font-size:1.6em;color:#0a5c8f}
.pictures{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(19rem,100%),1fr));gap:1rem;
margin-top:1.5rem}
@media(min-width:44rem){.pictures.four{grid-template-columns:1fr 1fr}}
img{width:100%;max-width:28rem;margin:0 auto}
.beside{display:grid;grid-template-columns:minmax(0,3fr) minmax(0,2fr);gap:0 3rem}
table{width:100%}
dl{margin:0;font-size:.9em}dt{font-weight:600}dd{margin:0 0 .6em;color:#445}
thead th::first-letter{text-transform:uppercase}
details{padding:.4em 0;border-bottom:1px solid #8883}details table{max-width:40rem}
summary{cursor:pointer}
footer{margin-top:2.5rem;font-size:.8em;color:#667}
@media(max-width:52rem){.beside{grid-template-columns:minmax(0,1fr)}}
@media(max-width:30rem){body{padding:1rem .8rem}table{font-size:.8em}
.poprisk th,.poprisk td{padding:.35em .3em}.poprisk td:last-child,small{white-space:normal}}
"""
_CARDS = {
    "binary": (
        "roc_auc",
        "average_precision",
        "cross_entropy",
        "calibration_error",
        "accuracy",
        "f1",
    ),
    "multiclass": ("accuracy", "roc_auc", "cross_entropy", "calibration_error"),
    "regression": ("rmse", "gaussian_nll", "std_scale", "coverage_95"),
}
# Each term is explained if the report has the metric beside it.
_GLOSSARY = {
    "Constant": (
        ("cross_entropy", "roc_auc", "squared_error"),
        "What the best single prediction for all rows would get. A useful model beats it.",
    ),
    "Noise": (
        ("calibration_error",),
        "What perfectly calibrated forecasts would show on this many rows, by chance. "
        "Only a value well above it points to miscalibration.",
    ),
    "Calibration error": (
        ("calibration_error",),
        f"The mean gap between forecast and outcome in {CALIBRATION_BINS} bins of equal weight.",
    ),
    "Calibration slope": (
        ("calibration_slope",),
        "Below 1, forecasts are too extreme; above 1, too timid.",
    ),
    "Parts of the Brier score": (
        ("miscalibration",),
        "The score is miscalibration minus discrimination plus uncertainty.",
    ),
    "Error over stated std": (
        ("std_scale",),
        "The root mean square of error / std. Above 1, forecasts are too sure; below 1, too wide.",
    ),
}


def page_of(report: Report, title: str) -> str:
    title = str(title) or "Evaluation report"
    confusion = layout.confusion_table(report)
    wide = layout.class_table(report, True), layout.group_table(report, True)
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width,initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"{tag('title', title)}<style>{STYLE}{_PAGE_STYLE}</style></head>",
            f'<body class="poprisk">{tag("h1", title)}{tag("p", layout.headline(report), "lead")}',
            f'<div class="cards">{_cards(report)}</div>',
            _pictures(report),
            f'<div class="beside"><div><h2>Metrics</h2>{layout.metric_table(report).to_html()}',
            f"{layout.notes_markup(report)}</div><div>{confusion.to_html() if confusion else ''}",
            f"<h2>How to read this</h2><dl>{_glossary(report)}</dl></div></div>",
            *(table.to_html() for table in wide if table),
            _groups_in_full(report),
            "<footer>Made with poprisk.</footer></body></html>\n",
        ]
    )


def _cards(report: Report) -> str:
    cards = []
    for name in [name for name in _CARDS[report.problem] if name in report][:4]:
        each = report[name]
        detail = span(each.low, each.high, 3)
        if each.noise is not None:
            detail = f"noise alone: {number(each.noise, 3)}"
        label, value = html.escape(layout.title_of(report, name)), tag("b", number(each.value, 3))
        cards.append(f'<div class="card">{label}{value}{tag("small", detail)}</div>')
    return "".join(cards)


def _pictures(report: Report) -> str:
    with hushed():
        drawn = {title: as_svg(title, draw) for title, draw in panels_of(report).items()}
    images = "".join(
        f'<img alt="{html.escape(title)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
        for title, svg in drawn.items()
    )
    return f'<div class="pictures{" four" * (len(drawn) == 4)}">{images}</div>'


def _glossary(report: Report) -> str:
    units = "clusters" if report._summary.clustered else "rows"
    terms = {
        f"{100 * report.level:g}% interval": f"Where the value for the whole population plausibly "
        f"lies, if the {units} are independent draws from it. The model is taken as fixed."
    }
    for term, (names, meaning) in _GLOSSARY.items():
        found = [report[name] for name in names if name in report]
        if found and (term != "Constant" or any(each.baseline is not None for each in found)):
            terms[term] = meaning
    return "".join(tag("dt", term) + tag("dd", meaning) for term, meaning in terms.items())


def _groups_in_full(report: Report) -> str:
    groups = layout.shown_groups(report)
    sections = [
        f"<details>{tag('summary', name or ' ')}{layout.as_markup(group)}</details>"
        for name, group in zip(shown_apart(groups), groups.values(), strict=True)
    ]
    return "".join(["<h2>Each group in full</h2>", *sections]) if sections else ""
