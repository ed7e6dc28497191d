"""A report as text, JSON, a table, a figure and a page."""

import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import poprisk as pr
from support.process import run_python

NAMES = ["<script>x</script>", r"$\oops$", "a&b\x1b[0m\n"]


@pytest.fixture(params=["binary", "multiclass", "gaussian"])
def report(request, rng):
    groups, x = rng.choice(NAMES, 400), rng.normal(size=(400, 3))
    if request.param == "binary":
        return pr.evaluate(x.sum(1) > 0, logits=x[:, 0], groups=groups)
    if request.param == "gaussian":
        return pr.evaluate(x.sum(1), mean=x[:, 0], std=1.0, groups=groups)
    y = np.take(NAMES, (x + rng.gumbel(size=x.shape)).argmax(1))
    return pr.evaluate(y, logits=x, classes=NAMES, groups=groups)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_text_is_aligned_and_printable(report):
    lines = str(report).splitlines()
    assert all(line.isprintable() for line in lines)
    end = next(line.index("value") + 5 for line in lines if "value" in line)
    for name, each in report.items():
        line = next(line for line in lines if line.split()[:1] == [name])
        assert float(line[:end].split()[-1]) == pytest.approx(each.value, abs=5e-5)


def test_json_is_strict_and_complete(report):
    data = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert (data["format"], data["version"], data["rows"]) == ("poprisk.report", 1, 400)
    assert {name: each["value"] for name, each in data["metrics"].items()} == {
        name: each.value for name, each in report.items()
    }
    assert [group["group"] for group in data["groups"]] == sorted(NAMES)


def test_json_spells_out_what_is_not_finite():
    days = np.array(["2020-01-01", "2020-01-02"] * 2, "datetime64[D]")
    data = json.loads(pr.evaluate([0, 1, 1, 0], probs=[1, 0.5, 0.7, 0.2], groups=days).to_json())
    loss = data["metrics"]["cross_entropy"]
    assert (loss["value"], loss["low"], data["groups"][0]["group"]) == ("inf", None, "2020-01-01")


def test_pandas(report):
    name = next(iter(report))
    assert report.to_pandas().loc[name, "high"] == report[name].high
    frame = report.to_pandas(groups=True).set_index(["group", "metric"])
    assert frame.loc[(NAMES[0], name), "low"] == report.groups[NAMES[0]][name].low


def test_the_page_loads_nothing_and_names_stay_text(report, tmp_path):
    report.to_html(tmp_path / "report.html", title="</title><script>")
    markup = (tmp_path / "report.html").read_text("utf-8")
    for page in (Page(markup), Page(report._repr_html_())):
        assert not page.tags & {"script", "link", "iframe", "object", "a"}
        assert NAMES[0] in page.text
        assert NAMES[1] in page.text
    assert not re.search(r"url\(|@import|https?:", markup)
    sources = [value for name, value in Page(markup).attributes if name in ("src", "href")]
    assert len(sources) >= 3
    drawn = ""
    for source in sources:
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        drawn += "".join(ElementTree.fromstring(svg).itertext())
    assert NAMES[0] in drawn
    assert NAMES[1] in drawn


def test_the_figure_takes_the_place_of_given_axes(report):
    figure = Figure()
    assert report.plot(figure.add_subplot()) is figure
    figure.draw_without_rendering()
    assert sum(bool(ax.get_title()) for ax in figure.axes) >= 3


def test_many_small_groups_are_cut_short(rng):
    report = pr.evaluate(rng.random(600) < 0.5, probs=rng.random(600), groups=np.arange(600) // 2)
    assert "The 30 largest of 300 groups" in repr(report)
    assert len(json.loads(report.to_json())["groups"]) == 300


def test_printing_imports_no_heavy_library():
    done = run_python("""
        import sys, poprisk as pr
        print(pr.evaluate([0, 1, 0, 1], probs=[0.1, 0.4, 0.5, 0.8])._repr_html_())
        print(sorted({"matplotlib", "pandas", "tqdm"} & set(sys.modules)))
    """)
    assert done.stdout.splitlines()[-1] == "[]"
