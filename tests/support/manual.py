"""The pages of the manual, and their examples, pictures and links."""

import re
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)


def blocks(page, language):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [textwrap.dedent(body) for _, tag, body in found if tag == language]


def outside_blocks(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """The targets of its links and pictures, but for those on the web."""
    prose = re.sub(r"`[^`\n]*`", "", outside_blocks(page))
    return re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose)


def pictures_of(page):
    return [
        (page.parent / link).resolve() for link in links_of(page) if link.endswith((".svg", ".png", ".gif"))
    ]
