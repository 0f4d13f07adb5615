"""A log's text as the compiler printed it, without what a CI service, a terminal or a web page added."""

import re

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LINE_END = re.compile(r"\r*\n|\r")
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+\n")
_INDENT = re.compile(r"\n+([ \t]*)")
_NUMBER = re.compile(r" *\d+")


def as_printed(text: str, margin: str) -> str:
    """A dump's text without colours, margins or indents.

    `margin` is what stands before the dump's heading on its line, such as a timestamp. It is taken off every
    line that starts with the like of it. The text that comes back ends its last line.
    """
    # MLIR escapes what is not ASCII, so a no-break space stands for a space.
    text = _COLOUR.sub("", f"\n{text}\n").replace("\xa0", " ")
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    if margin := _COLOUR.sub("", margin).replace("\xa0", " ").removeprefix("\ufeff").rstrip():
        text = re.sub("\n" + r" *\d+".join(map(re.escape, _NUMBER.split(margin))), "\n", text)
    if " \n" in text or "\t\n" in text:
        text = _TRAILING_SPACE.sub("\n", text)
    indent = _INDENT.match(text)
    return text.replace(f"\n{indent[1]}", "\n") if indent and indent[1] else text
