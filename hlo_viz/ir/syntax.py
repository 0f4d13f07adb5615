"""Strings and brackets, as MLIR's printer writes them."""

import re

from ..errors import HloVizError

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_DELIMITER = re.compile(STRING + r"|->|[()\[\]{}<>]")
_DELIMITER_OR_COMMA = re.compile(_DELIMITER.pattern + "|,")
# Most of an op's dictionaries, such as <{value = dense<1> : tensor<i32>}>, are passed in one match.
_BARE = r'[^"(){}<>-]++|-(?!>)'
_PLAIN_GROUP = re.compile(rf"(<)?\{{(?:{_BARE}|<(?:{_BARE})*+>)*+\}}(?(1)>)")
_CLOSER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.S)
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f"\\\x7f]')
_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.A)


def _track(expected: list[str], token: str) -> None:
    # A closer that nothing expects is an operator, as in an affine set's `d0 >= 0`.
    if token in _CLOSER:
        expected.append(_CLOSER[token])
    elif expected and token == expected[-1]:
        expected.pop()


def end_of_group(text: str, start: int) -> int:
    """The index just past the bracket that closes the one at `start`."""
    if plain := _PLAIN_GROUP.match(text, start):
        return plain.end()
    expected: list[str] = []
    for found in _DELIMITER.finditer(text, start):
        _track(expected, found[0])
        if not expected:
            return found.end()
    raise HloVizError(f"unclosed bracket in {shorten(text[start:])}")


def split_items(text: str) -> list[str]:
    """Split at the commas that stand outside every bracket and string."""
    items, start = [], 0
    expected: list[str] = []
    for found in _DELIMITER_OR_COMMA.finditer(text):
        if found[0] == "," and not expected:
            items.append(text[start : found.start()].strip())
            start = found.end()
        else:
            _track(expected, found[0])
    last = text[start:].strip()
    return [*items, last] if items or last else []


def quote(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda c: f"\\{ord(c[0]):02X}", text) + '"'


def quote_name(name: str) -> str:
    """A dictionary key or symbol, quoted only if it has to be."""
    return name if _BARE_NAME.fullmatch(name) else quote(name)


def unquote(text: str) -> str:
    """The content of a string literal. A bare name is returned as it is."""
    if not text.startswith('"'):
        return text
    if "\\" not in text and text.isascii():
        return text[1:-1]

    def unescape(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return bytes([int(code, 16)]) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    return _ESCAPE.sub(unescape, text[1:-1].encode(errors="replace")).decode(errors="replace")


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
