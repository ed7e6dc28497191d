"""Puts a topic's table into the documentation, leaving the prose around it alone."""

from pathlib import Path

from .topics import Topic

PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmarks.md"


def write_section(topic: Topic, body: str, page: Path = PAGE) -> None:
    opening, closing = f"<!-- topic:{topic.name} -->", f"<!-- /topic:{topic.name} -->"
    section = f"{opening}\n\n{body}\n\n{closing}"
    text = page.read_text(encoding="utf-8") if page.exists() else "# Benchmarks\n"
    before, opened, rest = text.partition(opening)
    _, closed, after = rest.partition(closing)
    if not opened:
        text = f"{text.rstrip()}\n\n## {topic.title}\n\n{section}\n"
    elif closed:
        text = before + section + after
    else:
        raise ValueError(f"{page} has {opening} with no {closing} after it")
    page.parent.mkdir(exist_ok=True)
    page.write_text(text, encoding="utf-8")
