"""Takes off what a program's text picks up on its way through a CI log or a web page."""

import re

from ...ir.syntax import STRING

_TIMESTAMP = re.compile(r"^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*Z?\]? ?", re.M)
_STRING_OR_NO_BREAK_SPACE = re.compile(f"{STRING}|\u00a0")


def as_written(text: str) -> str:
    """The text without timestamps or no-break spaces. Lines keep their numbers, and strings their text."""
    if _TIMESTAMP.match(text.lstrip()[:40]):
        text = _TIMESTAMP.sub("", text)
    if "\u00a0" in text:
        text = _STRING_OR_NO_BREAK_SPACE.sub(lambda found: " " if found[0] == "\u00a0" else found[0], text)
    return text
